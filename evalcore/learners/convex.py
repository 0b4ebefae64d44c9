"""Penalised linear fits, many at a time, on one matrix of features.

Coefficients have shape (fits, outputs, features) and weights (fits, rows). The features are
whitened first, so neither their scales nor their collinearity slows the solver.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

from evalcore.arrays import as_float, epsilon, namespace, ratio
from evalcore.backend import Array, Record, backend_of, static
from evalcore.chunks import chunked, chunked_sum

Family: TypeAlias = Literal["gaussian", "binomial", "multinomial"]


class Problem(Record):
    features: Array
    """Of shape (features, rows): whitened, with the intercept's ones last."""
    targets: Array
    """Of shape (outputs, rows)."""
    to_original: Array
    """Turns whitened coefficients into the original ones, with the intercept last."""
    family: Family = static()

    def means(self, theta: Array, features: Array = None) -> Array:
        backend, (fits, outputs, width) = backend_of(theta), theta.shape
        xp, features = backend.xp, self.features if features is None else features
        flat = xp.reshape(-theta if self.family == "binomial" else theta, (-1, width))
        z = xp.reshape(backend.matmul(flat, features), (fits, outputs, -1))
        if self.family == "multinomial":
            odds = xp.exp(z - xp.max(z, axis=1, keepdims=True))
            return odds / xp.sum(odds, axis=1, keepdims=True)
        return z if self.family == "gaussian" else 1 / (1 + xp.exp(xp.minimum(z, 80.0)))

    def penalty(self, l2: Array) -> Array:
        """The penalty's Hessian for one output."""
        root = self.to_original[:-1, :] * l2**0.5
        return backend_of(root).matmul(root.T, root)

    def gradient(self, theta: Array, weights: Array, penalty: Array) -> Array:
        backend = backend_of(theta)
        xp = backend.xp

        def of_rows(x: Array, targets: Array, weights: Array) -> Array:
            residuals = (self.means(theta, x) - targets) * weights[:, None, :]
            return backend.matmul(xp.reshape(residuals, (-1, x.shape[1])), x.T)

        flat = chunked_sum(of_rows, self.features, self.targets, weights)
        return xp.reshape(flat, theta.shape) + backend.matmul(theta, penalty)

    def inverse_hessian(self, theta: Array, weights: Array, penalty: Array) -> Array:
        """For one fit, over its flattened coefficients."""
        backend, (_, outputs, width) = backend_of(theta), theta.shape
        xp, size = backend.xp, outputs * width

        def diagonal(blocks: Array) -> Array:
            spread = xp.eye(outputs)[:, None, :, None] * blocks[..., None, :]
            return xp.reshape(spread, (size, size))

        def of_rows(x: Array, weights: Array) -> Array:
            """Each output's own curvature, and what the outputs share."""
            means = 1.0 if self.family == "gaussian" else self.means(theta, x)[0, ...]
            slopes = means * (1 - means) if self.family == "binomial" else means
            own = diagonal(backend.matmul((slopes * weights)[:, None, :] * x, x.T))
            if self.family != "multinomial":
                return own[None, ...]
            shared = xp.reshape((means * xp.sqrt(weights))[:, None, :] * x, (size, -1))
            return xp.stack([own, backend.matmul(shared, shared.T)])

        parts = chunked_sum(of_rows, self.features, weights)
        hessian = parts[0, ...] + diagonal(penalty)
        scale = xp.sqrt(xp.linalg.diagonal(hessian) + epsilon(theta))
        hessian = hessian - xp.sum(parts[1:, ...], axis=0)
        # The ridge settles directions that nothing else does, such as a shift of all intercepts.
        scaled = hessian / scale / scale[:, None] + xp.eye(size) * epsilon(theta) ** 0.6
        return xp.linalg.inv(scaled) / scale / scale[:, None]

    def noise(self, weights: Array, penalty: Array) -> Array:
        """The size of each fit's gradient one standard error from its optimum, roughly."""
        backend = backend_of(weights)
        xp = backend.xp
        squares = chunked_sum(lambda x, w: backend.matmul(w, (x * x).T), self.features, weights)
        return xp.sqrt((squares + xp.linalg.diagonal(penalty))[:, None, :] + epsilon(weights))


def whitened(x: Array, targets: Array, weights: Array, l2: float, family: Family) -> Problem:
    backend, width = backend_of(x), x.shape[1]
    xp, shares, floor = backend.xp, weights / backend.xp.sum(weights), l2 / backend.xp.sum(weights)
    first = x[0, :]  # taken off first, so that a constant column is exactly zero
    offset = chunked_sum(lambda x, w: backend.matmul(w, x.T - first), x.T, shares)

    def products(x: Array, w: Array) -> Array:
        centred = (x.T - first - offset) * xp.sqrt(w)[:, None]
        return backend.matmul(centred.T, centred)

    covariance, centre = chunked_sum(products, x.T, shares), first + offset
    spread = xp.sqrt(xp.linalg.diagonal(covariance))
    # Variation that is only rounding must not be blown up.
    scale = ratio(as_float(spread > epsilon(x) * xp.abs(centre)), xp.sqrt(spread**2 + floor), 0.0)
    variances, axes = xp.linalg.eigh((covariance + xp.eye(width) * floor) * scale * scale[:, None])
    resolved = variances > 2 * epsilon(x) * xp.max(variances)  # the rest is exact collinearity
    turn = scale[:, None] * axes * ratio(as_float(resolved), xp.sqrt(xp.abs(variances)), 0.0)
    slopes = xp.concat([turn, xp.zeros((width, 1))], axis=1)
    last = as_float(xp.arange(width + 1) == width)

    def turned(x: Array) -> tuple[Array]:
        return (backend.matmul(slopes.T, (x.T - first - offset).T) + last[:, None],)

    to_original = xp.concat([slopes, (last - backend.matmul(centre, slopes))[None, :]])
    return Problem(chunked(turned, x.T)[0], targets, to_original, family)


class State(NamedTuple):
    theta: Array
    gradient: Array
    steps: Array
    """The last few changes of `theta`, newest first; `turns` are those of the gradient."""
    turns: Array
    damping: Array
    iteration: Array


def _dot(a: Array, b: Array) -> Array:
    return namespace(a).sum(a * b, axis=(-2, -1), keepdims=True)


def descend(
    gradient_at: Callable[[Array], Array],
    inverse_hessian_at: Callable[[Array], Array],
    start: Array,
    limit: Array,
    memory: int,
    max_iterations: int,
) -> tuple[Array, Array]:
    """L-BFGS on top of an inverse Hessian, until each fit's gradient is within `limit`.

    Returns the coefficients, and which fits got there.
    """
    backend, fits = backend_of(start), start.shape[0]
    xp = backend.xp

    def done(state: State) -> Array:
        return xp.all(xp.abs(state.gradient) <= limit, axis=(1, 2), keepdims=True)

    def direction(state: State) -> Array:
        pairs = list(zip(xp.unstack(state.steps), xp.unstack(state.turns), strict=True))
        q = state.gradient
        shares = []
        for step, turn in pairs[:memory]:
            shares.append(ratio(_dot(step, q), _dot(step, turn), 0.0))
            q = q - shares[-1] * turn
        flat = backend.matmul(xp.reshape(q, (fits, -1)), inverse_hessian_at(state.theta))
        q = xp.reshape(flat, q.shape)
        for (step, turn), share in zip(pairs[:memory][::-1], shares[::-1], strict=True):
            q = q + step * (share - ratio(_dot(turn, q), _dot(step, turn), 0.0))
        return -q

    def advance(state: State) -> State:
        step = xp.where(done(state), 0.0, state.damping * direction(state))
        gradient = gradient_at(state.theta + step)
        before, after = _dot(state.gradient, step), _dot(gradient, step)
        # The loss is convex, so a slope that has not turned far upwards shows a good step.
        good = after <= -0.5 * before
        learned = good & (after > before)

        def remember(newest: Array, past: Array) -> Array:
            return xp.where(learned, xp.concat([newest[None, ...], past[:-1, ...]]), past)

        return State(
            theta=xp.where(good, state.theta + step, state.theta),
            gradient=xp.where(good, gradient, state.gradient),
            steps=remember(step, state.steps),
            turns=remember(gradient - state.gradient, state.turns),
            damping=xp.where(good, xp.minimum(4 * state.damping, 1.0), state.damping / 3),
            iteration=state.iteration + 1,
        )

    history = xp.zeros((max(memory, 1), *start.shape))
    state = State(start, gradient_at(start), history, history, xp.ones((fits, 1, 1)), xp.asarray(0))
    state = backend.repeat_while(
        lambda state: ~xp.all(done(state)) & (state.iteration < max_iterations), advance, state
    )
    return state.theta, done(state)[:, 0, 0]


def newton(
    problem: Problem,
    weights: Array,
    penalty: Array,
    limit: Array,
    max_iterations: int,
    start: Array | None = None,
) -> tuple[Array, Array]:
    """One fit, with a fresh Hessian at each step."""
    xp = namespace(weights)
    shape = 1, problem.targets.shape[0], problem.features.shape[0]
    return descend(
        lambda theta: problem.gradient(theta, weights, penalty),
        lambda theta: problem.inverse_hessian(theta, weights, penalty),
        xp.zeros(shape) if start is None else start,
        limit,
        0,
        max_iterations,
    )
