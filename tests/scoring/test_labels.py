from support.builders import result_of
from support.labelled import labelled_result

from bot.scoring.labels import report_labels


def counts(score):
    return score.true_positive, score.false_positive, score.false_negative


def test_each_label_has_a_score_of_its_own():
    report = report_labels(labelled_result([(["bug"], ["bug"]), (["bug"], ["docs"]), ([], [])]))
    assert counts(report.per_label["bug"]) == (1, 0, 1)
    assert counts(report.per_label["docs"]) == (0, 1, 0)


def test_every_pr_is_a_case_of_each_label():
    report = report_labels(labelled_result([(["bug"], ["bug"]), ([], []), ([], [])]))
    assert report.per_label["bug"].true_negative == 2


def test_the_overall_score_adds_up_all_labels():
    report = report_labels(labelled_result([(["bug", "docs"], ["bug", "banana"]), (["docs"], ["docs"])]))
    assert counts(report.overall) == (2, 1, 1)


def test_names_match_in_any_letter_case_and_keep_the_maintainers_spelling():
    report = report_labels(labelled_result([(["Bug"], ["bug", "BUG "])]))
    assert counts(report.per_label["Bug"]) == (1, 0, 0)


def test_a_label_that_is_on_the_task_is_not_scored():
    report = report_labels(labelled_result([(["bug", "docs"], ["bug", "docs"])], on_task=["bug"]))
    assert list(report.per_label) == ["docs"]


def test_a_label_that_only_bots_put_on_is_not_scored():
    report = report_labels(labelled_result([(["docs"], ["size/XL", "docs"])], unscored=["size/XL"]))
    assert list(report.per_label) == ["docs"]


def test_a_failed_call_misses_no_label():
    result = labelled_result([(["bug"], ["bug"]), (["bug"], [])])
    result.units[1].answer = "failed"
    assert report_labels(result).overall.recall == 1


def test_an_agent_that_gives_no_labels_has_no_report():
    assert report_labels(labelled_result([(["bug"], [])])) is None


def test_a_truth_without_labels_scores_none():
    result = result_of(["merge"], ["merge"])
    result.units[0].labels = ("bug",)
    assert report_labels(result) is None


def test_labels_on_a_pr_whose_truth_records_none_are_not_scored():
    result = labelled_result([(["bug"], ["bug"]), (["bug"], ["docs"])])
    result.units[1].evidence = None
    assert counts(report_labels(result).overall) == (1, 0, 0)
