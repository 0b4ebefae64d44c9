"""The survey's cases for splitters, learners and commands."""

import subprocess
import sys
from functools import partial

from mlxtend import evaluate
from sklearn import dummy, linear_model, tree
from sklearn import model_selection as sk

import evalcore as ec
from bench.survey import inputs as data
from bench.survey.case import SIZES, Case

HOST = {"interfaces": ("NumPy",), "tolerance": None}
FOLDS = sk.KFold(5, shuffle=True, random_state=0)


def splitters():
    def run(splitter, x, y):
        return sum(len(train) + len(test) for train, test in splitter.split(x, y))

    s = ec.splits
    pairs = {
        "KFold, stratified": (s.KFold(10, stratify=True), sk.StratifiedKFold(10, shuffle=True)),
        "FiveByTwo": (s.FiveByTwo(), sk.RepeatedKFold(n_splits=2, n_repeats=5)),
        "Holdout": (s.Holdout(), sk.ShuffleSplit(1, test_size=0.3)),
        "TrainValidationTest": (s.TrainValidationTest(), sk.ShuffleSplit(1, test_size=0.2)),
        "Subsampling": (s.Subsampling(), sk.ShuffleSplit(15, test_size=0.1)),
        "DisjointSamples": (s.DisjointSamples(), FOLDS),
        "Bootstrap": (s.Bootstrap(5), evaluate.BootstrapOutOfBag(5)),
        "ForwardChaining": (s.ForwardChaining(), sk.TimeSeriesSplit()),
        "LeaveOneOut": (s.LeaveOneOut(), sk.LeaveOneOut()),
    }
    for name, (ours, theirs) in pairs.items():
        yield Case(
            f"splits.{name}",
            data.first(2, data.labels),
            partial(run, ours),
            "mlxtend" if name == "Bootstrap" else "scikit-learn",
            partial(run, theirs),
            sizes=SIZES[: 2 if name == "LeaveOneOut" else 3],
            **HOST,
        )


def learners():
    def case(title, ours, peer, name="scikit-learn", most=3, **options):
        options = {"interfaces": ("NumPy", "JAX"), "tolerance": 0.05} | options
        return Case(title, data.features, ours, name, peer, sizes=SIZES[:most], **options)

    def validated(title, ours, theirs, metric="accuracy", scoring="accuracy", **options):
        return case(
            f"cross_validate: {title}",
            lambda x, y: ec.cross_validate(ours, x, y, metric=metric, splits=5).scores,
            lambda x, y: sk.cross_validate(
                theirs, x, y, scoring=scoring, cv=FOLDS, return_train_score=True
            )["test_score"],
            **options,
        )

    own, grid = ec.learners, [0.01, 0.1, 1.0, 10.0, 100.0]
    logistic, usual = linear_model.LogisticRegression(), {"metric": "accuracy", "splits": 5}
    yield validated("Logistic", own.Logistic(), logistic, tolerance=0.1)
    yield validated("Ridge", own.Ridge(), linear_model.Ridge(), "r2", "r2", tolerance=None)
    yield validated(
        "Tree", own.Tree(max_depth=5), tree.DecisionTreeClassifier(max_depth=5), most=2, **HOST
    )
    yield validated("Majority", own.Majority(), dummy.DummyClassifier(), **HOST)
    yield case(
        "select",
        lambda x, y: ec.select(own.Logistic(), {"l2": grid}, x, y, **usual).mean_scores,
        lambda x, y: linear_model.LogisticRegressionCV(Cs=grid, cv=FOLDS).fit(x, y).C_,
        tolerance=None,
    )
    yield case(
        "validation_curve",
        lambda x, y: ec.validation_curve(own.Logistic(), "l2", grid, x, y, **usual),
        lambda x, y: sk.validation_curve(
            logistic, x, y, param_name="C", param_range=grid, cv=FOLDS
        ),
        most=2,
        tolerance=None,
    )
    yield case(
        "learning_curve",
        lambda x, y: ec.learning_curve(own.Logistic(), x, y, **usual),
        lambda x, y: sk.learning_curve(logistic, x, y, cv=FOLDS),
        most=2,
        tolerance=None,
    )
    strong = linear_model.LogisticRegression(C=0.01)
    yield case(
        "compare_learners",
        lambda x, y: ec.compare_learners(
            own.Logistic(),
            own.Logistic(l2=100),
            x,
            y,
            metric="accuracy",
            splits=ec.splits.FiveByTwo(),
        ),
        lambda x, y: evaluate.paired_ttest_5x2cv(logistic, strong, x, y)[1],
        "mlxtend",
        tolerance=None,
    )
    yield case(
        "bias_variance",
        lambda x, y: ec.bias_variance(own.Ridge(), x, y, x[:50], y[:50], loss="squared").loss,
        lambda x, y: evaluate.bias_variance_decomp(
            linear_model.Ridge(), x, y, x[:50], y[:50], "mse"
        )[0],
        "mlxtend",
        most=2,
    )


SCRIPT = """
import sys, pandas
from statsmodels.stats import contingency_tables, proportion
table = pandas.read_csv(sys.argv[1], engine="pyarrow")
right = [table[name] == table.truth for name in "ab"]
print([proportion.proportion_confint(x.sum(), len(x), method="wilson") for x in right])
a, b = right
print(contingency_tables.mcnemar([[0, (a > b).sum()], [(b > a).sum(), 0]]))
"""
PLAN = "from statsmodels.stats.power import tt_solve_power; tt_solve_power(0.2, None, 0.05, 0.8)"


def commands():
    """Whole processes, beside a script."""

    def python(*arguments):
        return subprocess.run(
            [sys.executable, *arguments], check=True, capture_output=True
        ).returncode

    ours = partial(python, "-m", "evalcore.cli")
    for name in ("estimate", "compare", "leaderboard"):
        call = partial(ours, name, "--truth", "truth", "--metric", "accuracy")
        peer = partial(python, "-c", SCRIPT)
        yield Case(f"evalcore {name}", data.csv_file, call, "pandas, statsmodels", peer, **HOST)
    plan = partial(ours, "plan", "--difference", "0.2", "--std", "1")
    peer = partial(python, "-c", PLAN)
    yield Case("evalcore plan", lambda n: (), plan, "statsmodels", peer, sizes=SIZES[:1], **HOST)


def cases():
    return [*splitters(), *learners(), *commands()]
