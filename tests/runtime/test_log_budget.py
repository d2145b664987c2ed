from croupier.runtime.log_budget import LINES, PERIOD_S, LogBudget


def test_a_flood_is_cut_off_hides_no_other_topic_and_is_counted_in_the_next_line():
    now = [100.0]
    budget = LogBudget(lambda: now[0])
    assert [budget.take("flood") for _ in range(LINES + 3)] == [{}] * LINES + [None] * 3
    assert budget.take("other") == {}
    now[0] += PERIOD_S
    assert [budget.take("flood") for _ in range(2)] == [{"skipped": 3}, {}]
