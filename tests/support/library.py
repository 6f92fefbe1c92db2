"""A small library: a git repository of an invented law's versions, and invented decisions."""

import os
import subprocess

from tests.support.statutes import statute, write_statute


def git(folder, *arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    subprocess.run(
        ["git", "-C", folder, *identity, *arguments], check=True, capture_output=True, env=env
    )


def commit(folder):
    if not (folder / ".git").exists():
        git(folder, "init")
    git(folder, "add", "--all")
    git(folder, "commit", "--message", "Amend")


def amend(
    folder,
    promulgated,
    effective,
    number,
    articles,
    addendum="",
    path="도서대여법/법률.md",
    name="도서대여법",
):
    """Commit one version. `articles` maps numbers to bodies."""
    body = "".join(f"\n##### 제{n}조 (조문{n})\n\n{text}\n" for n, text in articles.items())
    body += f"\n## 부칙\n\n부칙 <제{number}호,{promulgated.replace('-', '.')}>\n\n{addendum}\n"
    more = f"공포일자: {promulgated}\n공포번호: '{number}'\n"
    write_statute(folder, statute(name, body, effective, more), path)
    commit(folder)


def lending_act(folder):
    """제2조 is amended in 2015 and 2090, 제3조 is deleted in 2020, and 제4조 is added in 2090."""
    articles = {
        1: "이 법은 도서의 대여를 정한다.",
        2: "대여 기간은 7일로 한다.",
        3: "고서는 대여하지 아니한다.",
    }
    amend(folder, "2010-01-01", "2010-01-01", 100, articles)
    articles |= {2: "대여 기간은 14일로 한다. <개정 2015.1.1>"}
    amend(folder, "2015-01-01", "2015-07-01", 200, articles)
    articles |= {3: "삭제 <2020.1.1>"}
    amend(folder, "2020-01-01", "2020-01-01", 300, articles)
    articles |= {2: "대여 기간은 21일로 한다. <개정 2015.1.1, 2025.1.1>", 4: "전자책도 대여한다."}
    amend(folder, "2025-01-01", "2090-01-01", 400, articles)
    return folder


def write_decision(folder, number, decided, court="대법원", name=None, **sections):
    level = "대법원" if court == "대법원" else "하급심"
    file = folder / "민사" / level / f"{name or number}.md"
    file.parent.mkdir(parents=True, exist_ok=True)
    header = f"사건번호: {number}\n사건명: 도서반환\n법원명: {court}\n선고일자: {decided}\n"
    body = "".join(f"\n## {heading}\n\n{text}\n" for heading, text in sections.items())
    file.write_text(f"---\n{header}---\n{body}", encoding="utf-8")
    return file


HOLDING = "빌린 도서를 잃어버린 사람은 같은 도서로 변상할 책임이 있다."


def decisions(folder):
    """2020다300 overrules 2001다100, and cites 99다50, which is not held."""
    write_decision(
        folder, "2001다100", "2002-03-04", 판결요지=HOLDING, 판례내용=f"살피건대 {HOLDING}"
    )
    referred = (
        "대법원 2002. 3. 4. 선고 2001다100 판결(공2002, 1)(변경), "
        "대법원 1999. 9. 9. 선고 99다50, 67 판결"
    )
    write_decision(
        folder, "2020다300(본소), 317(반소)", "2021-05-06", name="2020다300_317", 참조판례=referred
    )
    write_decision(folder, "2018나7", "2019-01-02", "서울고등법원")
    return folder
