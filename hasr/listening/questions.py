"""Questions that an admin writes one to a line: `attribute | question | choice | choice`."""

from typing import NamedTuple

from django.core.exceptions import ValidationError

RESERVED = ("study", "group", "site", "advice")  # attributes that the product sets itself
MOST_QUESTIONS = 50


class Question(NamedTuple):
    attribute: str
    text: str
    choices: list[str]  # none for free text


def parse_questions(text: str) -> list[Question]:
    questions: dict[str, Question] = {}
    for number, line in enumerate(text.splitlines(), 1):
        cells = [cell.strip() for cell in line.split("|")]
        if not any(cells):
            continue
        if len(cells) < 2 or not all(cells[:2]):
            raise ValidationError(f"Line {number} needs a short name, then |, then the question.")
        attribute = cells[0].lower()
        if attribute in questions or attribute in RESERVED:
            raise ValidationError(f"Line {number}: the name “{attribute}” is taken. Choose another.")
        questions[attribute] = Question(attribute, cells[1], list(dict.fromkeys(filter(None, cells[2:]))))
    if len(questions) > MOST_QUESTIONS:
        raise ValidationError(f"Ask at most {MOST_QUESTIONS} questions.")
    return list(questions.values())
