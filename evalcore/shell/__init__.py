"""The shell: the one place that knows where a call runs.

It decides host or device, precision, padding and compilation, and whether a bad value raises or
gives NaN. Everything else is written once, and never asks which backend it is on or whether it is
being traced.

- `calls` is the way into a public call. On a device, `programs` runs it as one program, which
  assumes the `facts` that it cannot read.
- `placement` makes those decisions for one call, and brings its arrays in and its result out.
- `checks` raises, or gives NaN.
- `shortcuts`, `masks` and `numbering` use the data's values to do less work or to choose a shape,
  where the values can be read. Under `jit` they give the same answers from the worst case.
- `chunks` is NumPy's substitute for fusion, and `convert` reads users' lists, frames and tensors.
"""
