from condortop.core.diagnose.finding import ERROR, Finding, number_namesakes
from condortop.tui.widgets.problem_history import GROWTH_PERIOD, ProblemHistory


def problem(count=1, summary="A"):
    return Finding("daemon-error", ERROR, summary, "", count=count, host="ep1")


def taken(history, finding, now=0, are_old=False):
    history.take([finding], now, are_old)
    return finding


def test_a_problem_is_new_until_it_is_seen_unless_it_was_read_from_the_past():
    history, other = ProblemHistory(), ProblemHistory()
    assert history.is_new(taken(history, problem()))
    history.mark_seen([taken(history, problem())])
    assert not history.is_new(taken(history, problem()))
    assert not other.is_new(taken(other, problem(), are_old=True))


def test_growth_is_that_of_the_last_minutes():
    history = ProblemHistory()
    growth = [history.growth(taken(history, problem(count), now)) for now, count in enumerate((1, 3, 4))]
    later = [history.growth(taken(history, problem(4), now)) for now in range(60, GROWTH_PERIOD + 61, 60)]
    assert (growth, later[0], later[-1]) == ([0, 2, 3], 3, 0)


def test_a_hidden_problem_returns_as_new_when_it_grows():
    history = ProblemHistory()
    history.hide(taken(history, problem(2), are_old=True))
    assert history.is_hidden(taken(history, problem(2, "other words")))
    grown = taken(history, problem(3))
    assert history.is_new(grown) and not history.is_hidden(grown)


def test_two_problems_of_one_kind_and_host_are_kept_apart():
    history, both = ProblemHistory(), [problem(1, "A"), problem(5, "B")]
    number_namesakes(both)
    history.take(both, 0, are_old=False)
    history.hide(both[0])
    history.take(both[::-1], 1, are_old=False)
    assert [(history.is_hidden(each), history.growth(each)) for each in both] == [(True, 0), (False, 0)]


def test_time_on_another_screen_forgets_nothing_but_a_long_absence_does():
    history = ProblemHistory()
    history.hide(taken(history, problem(), are_old=True))
    assert history.is_hidden(taken(history, problem(), now=1000))
    assert history.growth(taken(history, problem(5), now=2000)) == 0
    history.mark_seen([taken(history, problem(5), now=2001)])
    history.take([], 3000, are_old=False)
    assert history.is_new(taken(history, problem(5), now=3001))
