"""What a task's context is worth to a simple model: `python benchmarks/fields.py BENCHMARK...`.

A logistic regression learns the action from the older 70% of the settled PRs, less those whose horizon reaches into the
rest, and is scored on the newer 30%. The basic fields are the title, the body, the labels and the author's two counts.
Each other field is also added alone, since one that predicts too well would point to a leak.
"""

import re
import sys
from datetime import timedelta
from math import log1p
from pathlib import Path

from common import header, row
from msgspec.structs import asdict
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, log_loss, roc_auc_score
from sklearn.pipeline import make_pipeline

from bot.formats.truth import Settled
from bot.storage.benchmark import read_snapshot, read_truth

TRAINING_SHARE = 0.7


def words(field, text):
    """A bag of words of length 1, so that a long text weighs no more than a short one."""
    found = set(re.findall(r"[a-z]{2,}", text.lower()))
    return {f"{field}:{word}": len(found) ** -0.5 for word in found}


def basic(task):
    merged, closed = task.author_merged_count, task.author_closed_count
    record = {"merged": log1p(merged), "closed": log1p(closed), "share": (merged + 1) / (merged + closed + 2)}
    return record | words("title", task.title) | words("body", task.body or "") | {"label": task.labels}


def similar(task):
    own = words("title", task.title)
    titles = [words("title", other.title) for other in task.similar_pulls]
    cosines = [sum(weight * title.get(word, 0) for word, weight in own.items()) for title in titles]
    return {"likeness": max(cosines, default=0), "own": any(other.has_same_author for other in task.similar_pulls)}


FEATURES = {
    "author_role": lambda task: {"role": task.author_role},
    "author_account_age_days": lambda task: {"age": log1p(task.author_account_age_days or 0)},
    "base_branch": lambda task: {"base": task.base_branch},
    "head_branch": lambda task: words("head", task.head_branch),
    "size": lambda task: {name: log1p(count) for name, count in asdict(task.size).items()},
    "commit_messages": lambda task: words("commit", " ".join(task.commit_messages)),
    "linked_issues": lambda task: {"has_issue": bool(task.linked_issues)},
    "similar_pulls": similar,
}


def scores(training, test, fields):
    def features(tasks):
        parts = [basic, *(FEATURES[field] for field in fields)]
        return [{name: value for part in parts for name, value in part(task).items()} for task, _ in tasks]

    model = make_pipeline(DictVectorizer(), LogisticRegression(max_iter=1000))
    model.fit(features(training), [action for _, action in training])
    actions, chances = [action for _, action in test], model.predict_proba(features(test))
    classes = list(model.classes_)
    return [
        accuracy_score(actions, model.classes_[chances.argmax(axis=1)]),
        log_loss(actions, chances, labels=classes),
        *(roc_auc_score([a == one for a in actions], chances[:, classes.index(one)]) for one in ("merge", "close")),
    ]


def report(folder):
    snapshot = read_snapshot(folder)
    actions = {one.work_unit_id: one.action for one in read_truth(folder).truths if isinstance(one, Settled)}
    tasks = sorted(snapshot.tasks, key=lambda task: task.frozen_at)
    settled = [(task, actions[task.work_unit_id]) for task in tasks if task.work_unit_id in actions]
    test = settled[int(TRAINING_SHARE * len(settled)) :]
    known_by = test[0][0].frozen_at - timedelta(days=snapshot.horizon_days)
    training = [(task, action) for task, action in settled if task.frozen_at < known_by]
    learnt = {action for _, action in training}
    test = [(task, action) for task, action in test if action in learnt]
    present = [field for field in FEATURES if any(getattr(task, field) is not None for task in tasks)]
    print(f"\n{snapshot.repo_full_name}: trained on {len(training):,} PRs, scored on {len(test):,}")
    header("Fields", "Accuracy", "Log loss", "AUC of merge", "AUC of close")
    for name, fields in {"basic": [], "all": present, **{f"basic and {one}": [one] for one in present}}.items():
        row(name, *(f"{score:.3f}" for score in scores(training, test, fields)))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        report(Path(name))
