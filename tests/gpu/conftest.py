import jax
import pytest
from evalcore_jax import JaxBackend

# Most of a CPU's time would go to optimising programs that run twice.
jax.config.update("jax_disable_most_optimizations", jax.default_backend() == "cpu")


def pytest_report_header():
    return f"JAX {jax.__version__} on {jax.devices()[0].device_kind}"


@pytest.fixture(autouse=True)
def _device_path(monkeypatch):
    """Without a card, a CPU's arrays take the path that a card's would."""
    if jax.default_backend() == "cpu":
        monkeypatch.setattr(JaxBackend, "on_host", lambda self, x: False)
