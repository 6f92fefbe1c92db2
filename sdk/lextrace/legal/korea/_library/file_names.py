"""Where the legalize-kr repository keeps the file of a law with a given name."""

from collections.abc import Iterator

from lextrace.legal.korea._library.statutes import folder_name

# A rule's file is named for the body that issued it, past or present.
_MINISTRIES = """
    기획재정 재정경제 재무 법무 국방 보건복지 보건복지가족 보건사회 행정안전 행정자치
    안전행정 내무 국토교통 국토해양 건설교통 건설 교통 해양수산 교육 교육과학기술
    교육인적자원 문교 외교 외교통상 외무 환경 기후에너지환경 산업통상자원 산업통상 산업자원
    지식경제 상공 문화체육관광 문화관광 농림축산식품 농림수산식품 농림 과학기술정보통신
    미래창조과학 정보통신 과학기술 체신 고용노동 노동 여성가족 성평등가족 중소벤처기업
    국가보훈 통일
"""
_BODIES = (
    *(f"{body}규칙" for body in ("대법원", "헌법재판소", "국회", "감사원")),
    *("중앙선거관리위원회규칙", "선거관리위원회규칙", "총리령", "경제기획원령"),
    *(f"{ministry}부령" for ministry in _MINISTRIES.split()),
)
_DECREES = ("대통령령", "각령", "국무원령", "대통령긴급명령", "군정법령", "군정법률")

# These laws were renamed, and their folders were not.
_RENAMED = {
    "공간정보의구축및관리등에관한법률": "측량ㆍ수로조사및지적에관한법률",
    "국가유산위원회규정": "문화유산위원회규정",
    "댐건설ㆍ관리및주변지역지원등에관한법률": "댐건설및주변지역지원등에관한법률",
    "매장유산보호및조사에관한법률": "매장문화재보호및조사에관한법률",
    "송유관안전관리법": "송유관사업법",
    "수산업협동조합의부실예방및구조개선에관한법률": "수산업협동조합의구조개선에관한법률",
    "시체해부및보존등에관한법률": "시체해부및보존에관한법률",
    "옥외광고물등의관리와옥외광고산업진흥에관한법률": "옥외광고물등관리법",
    "의무경찰대설치및운영에관한법률": "전투경찰대설치법",
    "잔류성오염물질관리법": "잔류성유기오염물질관리법",
    "지방자치분권및균형성장에관한특별법": "지방자치분권및지역균형발전에관한특별법",
    "지진ㆍ화산재해대책법": "지진재해대책법",
    "해사안전기본법": "해상교통안전법",
    "해외자원개발사업법": "해외자원개발촉진법",
    "헌법재판소참고인등비용지급에관한규칙": "헌법재판소참고인비용지급에관한규칙",
    "혁신도시조성및발전에관한특별법": "공공기관지방이전에따른혁신도시건설및지원에관한특별법",
}


def likely_paths(key: str) -> Iterator[list[str]]:
    """Groups of paths, the likeliest first. A group holds all the namesakes that may be live."""
    act = folder_name(key)
    folders = [act, *filter(None, [_RENAMED.get(act)])]
    if act != key:
        stem = key.removeprefix(act)
        yield from ([f"kr/{folder}/{stem}.md"] for folder in folders)
        yield [f"kr/{key}/{kind}.md" for kind in _kinds(key)]
    elif key.endswith(("법", "법률")):
        stem = "헌법" if key == "대한민국헌법" else "법률"
        yield from ([f"kr/{folder}/{stem}.md"] for folder in folders)
    else:
        yield from ([f"kr/{folder}/{kind}.md" for kind in _kinds(key)] for folder in folders)


def namesake_paths(path: str, key: str) -> list[str]:
    """Where an older law had the path first, the live one's repeats its kind in parentheses."""
    base = path.removesuffix(".md")
    stem = base.rpartition("/")[2]
    return [f"{base}({kind}).md" for kind in (_kinds(key) if stem.startswith("시행") else [stem])]


def _kinds(key: str) -> tuple[str, ...]:
    if key.endswith("시행령"):
        return _DECREES
    return _BODIES if key.endswith("시행규칙") else (*_DECREES, *_BODIES, "법률")
