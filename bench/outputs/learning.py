"""Cross-validation, selection, diagnostics and splits."""

from importlib import import_module
from itertools import product

import numpy as np

from bench.outputs.case import EAGER, NUMPY, Later, case, lib, now
from bench.outputs.data import ANIMALS, M, designs, gap

L = lib.learners
S = lib.splits
N = 90
SPLITS = {
    "holdout": (S.Holdout, {}),
    "three_way": (S.TrainValidationTest, {}),
    "disjoint": (S.DisjointSamples, {"k": 3}),
    "folds": (S.KFold, {"k": 4, "repeats": 2, "rng": 5}),
    "unshuffled": (S.KFold, {"k": 3, "shuffle": False}),
    "five_by_two": (S.FiveByTwo, {}),
    "leave_one_out": (S.LeaveOneOut, {}),
    "subsampling": (S.Subsampling, {"k": 4, "repeats": 5}),
    "bootstrap": (S.Bootstrap, {"repeats": 8}),
    "forward": (S.ForwardChaining, {"k": 3}),
}


def module(name):
    return Later(lambda: import_module(name))


def problem():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(N, 4))
    real = x @ [1, -1, 0.5, 0] + rng.normal(size=N)
    three = np.digitize(real, [-0.8, 0.8])
    targets = {"real": real, "two": (real > 0.3).astype(int), "three": three}
    return x, targets | {"words": ANIMALS[three], "outputs": np.c_[real, x[:, 0] - real]}


def parts(splitter, x, y, groups):
    pairs = list(splitter.split(x, y, groups))
    rows = [part for pair in pairs for part in pair]
    count = splitter.get_n_splits(x, y, groups)
    return {"count": count, "sizes": np.array([len(r) for r in rows]), "rows": np.concatenate(rows)}


def selected(learner, grid, x, y, **options):
    choice = now(lib).select(learner, grid, x, y, **options)
    return {"choice": choice, "predictions": choice.model.predict(x)}


def blended(*args, **options):
    result = now(lib).cross_validate(*args, **options)
    return [result.point632, result.point632_plus]


def fitted(learner, x, y, printed):
    model = learner.fit(0, x, y)
    return {"predictions": model.predict(x), "printed": str(model) if printed else None}


def network(key):
    return import_module("equinox").nn.MLP(4, 3, 8, 1, key=key)


def cases():
    x, y = problem()
    linear = module("sklearn.linear_model")
    scoring = module("sklearn.metrics")
    forest = module("sklearn.ensemble").RandomForestClassifier(3)
    scaler = module("sklearn.preprocessing").StandardScaler()
    pipeline = module("sklearn.pipeline").make_pipeline(scaler, linear.LogisticRegression())
    ways = {key: designs(N)[key] for key in ("plain", "weights", "groups", "over")}
    tasks = {
        "accuracy": (L.Logistic(), "two", "accuracy"),
        "f1": (L.Logistic(), "two", "f1"),
        "roc_auc": (L.Logistic(), "two", "roc_auc"),
        "log_loss": (L.Logistic(), "three", "log_loss"),
        "words": (L.Logistic(), "words", "macro_f1"),
        "mse": (L.Ridge(), "real", "mse"),
        "r2": (L.Ridge(), "real", "r2"),
        "outputs": (linear.Ridge(), "outputs", M.rmse(layout="outputs")),
        "function": (L.Ridge(), "real", M.from_function(gap, higher_is_better=False)),
        "tree": (L.Tree(max_depth=2), "three", "error_rate"),
        "sklearn_ridge": (linear.Ridge(), "real", "mae"),
        "sklearn_forest": (forest, "two", "f1"),
        "sklearn_pipeline": (pipeline, "three", "log_loss"),
    }
    grids = {"tree": {"max_depth": [1, 3]}, "sklearn_ridge": {"alpha": [1, 50]}}
    grids |= {"outputs": grids["sklearn_ridge"]}
    grids |= {"sklearn_forest": {"max_depth": [1, 3]}}
    grids |= {"sklearn_pipeline": {"logisticregression__C": [0.01, 1]}}
    for (name, (learner, target, metric)), way in product(tasks.items(), ways):
        data = (x, y[target])
        options = ways[way] | {"metric": metric, "splits": 3}
        label = f"{name}/{way}"
        modes = EAGER if label in ("log_loss/plain", "mse/weights") else NUMPY
        grid = grids.get(name, {"l2": [0.1, 10, 1000]})
        rival = L.Ridge(l2=60.0) if target == "real" else L.Logistic(l2=60.0)
        if target == "outputs":
            rival = linear.Ridge(60.0)
        yield from case(
            f"cross_validate/{label}", modes, lib.cross_validate, learner, *data, **options
        )
        yield from case(f"select/{label}", modes, selected, learner, grid, *data, **options)
        if not name.startswith(("sklearn", "tree")):
            del options["splits"]
        call = lib.compare_learners
        yield from case(f"compare_learners/{label}", NUMPY, call, learner, rival, *data, **options)
    for (name, (splitter, options)), way in product(SPLITS.items(), ("plain", "groups")):
        for stratify in (False, True):
            splits = splitter(stratify=stratify, **options)
            title = f"splits/{name}/{way}/stratify_{stratify}"
            yield from case(title, NUMPY, parts, splits, x, y["three"], ways[way].get("groups"))
        for task in ("accuracy", "mse", "roc_auc"):
            learner, target, metric = tasks[task]
            given = ways[way] | {"metric": metric, "splits": splitter(**options)}
            label = f"{task}/{name}/{way}"
            data = (x, y[target])
            call = lib.cross_validate
            yield from case(f"cross_validate/{label}", NUMPY, call, learner, *data, **given)
            if task == "mse":
                grid = {"l2": [1, 30]}
                yield from case(f"select/{label}", NUMPY, selected, learner, grid, *data, **given)
    in_time = (S.ForwardChaining(3), x, y["two"], np.arange(N) // 7)
    yield from case("splits/forward/consecutive_groups", NUMPY, parts, *in_time)
    two = (x, y["two"])
    accuracy = {"metric": "accuracy"}
    for test in ("corrected_t", "5x2cv_t", "5x2cv_f", "mcnemar", "sign", "wilcoxon"):
        for side in ("two-sided", "greater"):
            options = accuracy | {"test": test, "alternative": side, "margin": 0.05}
            title = f"compare_learners/test_{test}/{side}"
            pair = (L.Logistic(), L.Majority())
            yield from case(title, NUMPY, lib.compare_learners, *pair, *two, **options)
    search = lib.Search(L.Logistic(), {"l2": [1, 100]}, "accuracy", splits=3)
    for label, learner, options in [
        ("default", L.Logistic(), {"splits": None}),
        ("several", L.Logistic(), {"metric": ["accuracy", "brier", "mcc"], "level": 0.9}),
        ("nested", L.Logistic(), {"method": "nested", "splits": S.KFold(3, repeats=4)}),
        ("search", search, ways["groups"]),
        ("seeds", L.RandomGuess(), {"seeds": 2, "train_scores": False}),
        ("sklearn_function", L.Logistic(), {"metric": scoring.f1_score}),
        ("sklearn_scorer", L.Logistic(), {"metric": scoring.get_scorer("neg_log_loss")}),
        ("rote", L.Rote(), {}),
        ("foreign_splits", L.Majority(), {"splits": module("sklearn.model_selection").KFold(3)}),
        ("pairs", L.Logistic(), {"splits": [(np.arange(60), np.arange(60, N))]}),
        ("no_weights", module("sklearn.neighbors").KNeighborsClassifier(), ways["weights"]),
        ("too_many_folds", L.Logistic(), {"splits": N + 1}),
    ]:
        options = accuracy | {"splits": 3} | options
        yield from case(
            f"cross_validate/{label}", NUMPY, lib.cross_validate, learner, *two, **options
        )
    options = accuracy | {"splits": S.Bootstrap(10)}
    yield from case("cross_validate/point632", NUMPY, blended, L.Logistic(), *two, **options)
    for label, options in {
        "one_se": {"rule": "one_se"},
        "test": {"test": (-x, 1 - y["two"])},
    }.items():
        grid = [{"l2": 0.1}, {"l2": 10}, {"l2": 1000}]
        yield from case(
            f"select/{label}", NUMPY, selected, L.Logistic(), grid, *two, **accuracy, **options
        )
    for prune in (None, "reduced_error", "rules"):
        yield from case(f"learners/tree/{prune}", NUMPY, fitted, L.Tree(prune=prune), *two, True)
    yield from case("learners/ridge", EAGER, fitted, L.Ridge(), x, y["real"], False)
    for way, (task, loss) in product(ways, (("mse", "squared"), ("accuracy", "zero_one"))):
        learner, target, metric = tasks[task]
        data = (x, y[target])
        options = ways[way] | {"metric": metric, "splits": 3}
        title = f"diagnostics/{task}/{way}"
        curve = (learner, "l2", [1, 50], *data)
        yield from case(f"{title}/validation", NUMPY, lib.validation_curve, *curve, **options)
        options |= {"shares": (0.5, 1.0)}
        yield from case(f"{title}/learning", NUMPY, lib.learning_curve, learner, *data, **options)
        options = ways[way] | {"loss": loss, "resamples": 10}
        if way == "over":
            options["test_groups"] = np.arange(30) % 7
        both = (learner, *data, x[:30] + 0.1, y[target][:30])
        yield from case(f"{title}/bias_variance", NUMPY, lib.bias_variance, *both, **options)
    net = module("evalcore_jax").EquinoxLearner(network, module("optax").adam, epochs=2)
    options = {"metric": "log_loss", "splits": 3}
    data = (x, y["three"])
    grid = {"learning_rate": [1e-3, 3e-2]}
    yield from case(
        "cross_validate/equinox", ["jax"], lib.cross_validate, net, *data, seeds=2, **options
    )
    yield from case("select/equinox", ["jax"], lib.select, net, grid, *data, **options)
