"""Every public call beside its fastest peer, on inputs of many kinds and sizes."""
