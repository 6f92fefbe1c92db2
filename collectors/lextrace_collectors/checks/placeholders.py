"""What apps put in the place of text that they hide or leave out."""

import re

CUT = r"truncat|omitted|redact|cleared|elided|trimmed|생략|중략|후략|잘림|삭제됨|마스킹|비식별"
CUT_MARK = re.compile(rf"{CUT}|\.{{3}}|[…⋯]", re.I)
# What stands in for removed text: a tag, a mask, an ellipsis, or a Korean anonymised name.
PLACEHOLDER = re.compile(
    r"\[[^\[\]]{1,80}\]|<[^<>]{1,80}>|[【〈〔][^】〉〕]{1,40}[】〉〕]|\{\{?\w{1,40}\}\}?"
    rf"|\([^()]{{0,40}}(?i:{CUT}|삭제|개인정보|비공개|익명)[^()]{{0,40}}\)"
    r"|_{0,2}(?:REDACTED|MASKED)[A-Z_]{0,40}|(?<![A-Za-z])[A-Z]{3,20}_[A-Z\d_]{1,20}"
    r"|[*#○●◯■□█△×•]+|[Xx]{3,}|O{2,}|ㅇ{2,}|\.{3,}|[…⋯]+"
    r"|(?<![A-Za-z])[A-Z] ?(?=씨)|모 ?(?=씨)"
)
