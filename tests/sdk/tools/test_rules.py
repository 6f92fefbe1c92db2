import pytest

from lextrace.tools import ToolInputValidator, rules

CASES = {
    rules.object_id: (
        ["507f1f77bcf86cd799439011", "507F1F77BCF86CD799439011"],
        ["507f1f77bcf86cd79943901", "507f1f77bcf86cd799439011\n", "google", 5],
    ),
    rules.uuid: (
        ["123e4567-e89b-12d3-a456-426614174000"],
        ["123e4567e89b12d3a456426614174000", "123e4567-e89b-12d3-a456-42661417400g"],
    ),
    rules.iso_date: (
        ["2024-02-29"],
        ["2023-02-29", "2024-13-01", "0000-01-01", "20240229", "2024-2-9", "２０２４-02-09", 2024],
    ),
    rules.iso_datetime: (
        ["2024-02-29T09:00:00Z", "2024-02-29T09:00:00.5+09:00", "2024-02-29T09:00"],
        ["2023-02-29T09:00:00Z", "2024-02-29", "2024-02-29T25:00:00", "2024-02-29T09:00+25:00"],
    ),
    rules.article_number: (
        [750, "750", "제750조", "750조", "3의2", "제3조의2", "제 3 조의 2"],
        [
            0,
            -1,
            True,
            7.5,
            "0750",
            "3-2",
            "3의",
            "제750조 제1항",
            "민법 제750조",
            "",
            None,
            10**5000,
        ],
    ),
    rules.case_number: (
        ["2019다12345", "99다1234", "2009헌바17", "2020가합512345", "4294민상1071"],
        ["2019-12345", "2019다", "다12345", "219다12345", "2019년12", "대법원 2019다12345", 2019],
    ),
    rules.one_of("google", 1): (["google", 1], ["Google", True, None]),
}


@pytest.mark.parametrize("rule", CASES)
def test_a_ready_rule_admits_its_forms_and_says_what_it_expected_of_others(rule):
    good, bad = CASES[rule]
    assert [rule(value) for value in good] == [None] * len(good)
    assert [str(rule(value))[:8] for value in bad] == ["expected"] * len(bad)


def test_one_of_lists_the_values_and_the_nearest():
    message = rules.one_of("google", "apple")("Google Inc.")
    assert message == 'expected one of "google", "apple" (the nearest is "google")'


def test_a_schema_can_name_a_ready_rule_as_its_format():
    schema = {"properties": {"a": {"format": "kr-case-number"}, "b": {"format": "unheard-of"}}}
    [problem] = ToolInputValidator(schema).problems({"a": "12345", "b": "x"})
    assert (problem.field, problem.rule) == ("a", "format")
