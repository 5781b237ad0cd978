"""Which texts a sitting shows."""

from collections.abc import Collection
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.configs.loader import default_text, first_difference, read_toml, validate
from belieflab.configs.texts import (
    SHIPPED,
    Language,
    Texts,
    load_texts,
    shipped_texts,
    stored_texts,
    texts_file,
)
from belieflab.records.schema import Header
from belieflab.records.session import Session, read_session, readable_headers
from belieflab.session.finding import experiment_type

FOLDER = "texts"
_CHOICE = "language.toml"


def first_files(experiments: Collection[str]) -> dict[str, str]:
    """Return what ``init`` writes, by its place in the study folder."""
    files = {f"{FOLDER}/{code}.toml": texts_file(code, experiments) for code in SHIPPED}
    return files | {f"{FOLDER}/{_CHOICE}": default_text("language")}


def texts_for(root: Path | None, experiment: str, language: str | None) -> Texts:
    """Return a study's texts in the language that is asked for, or else in its usual one."""
    return experiment_type(experiment).complete_texts(_study_texts(root, experiment, language))


def _study_texts(root: Path | None, experiment: str, language: str | None) -> Texts:
    folder = root / FOLDER if root else None
    if language is not None:
        language = validate(Language, {"language": language}, "--language").language
    elif folder and (choice := folder / _CHOICE).is_file():
        language = validate(Language, read_toml(choice), str(choice)).language
    language = language or "en"
    files = {path.name.lower(): path for path in folder.glob("*")} if folder else {}
    if path := files.get(f"{language}.toml"):
        return load_texts(experiment, language, path)
    if path := files.get(f"{language}.toml.txt"):
        raise UserError(f"{path} has gained the ending .txt. Rename it to {language}.toml.")
    if language not in SHIPPED or (folder and folder.is_dir()):
        own = [name.removesuffix(".toml") for name in files if name.endswith(".toml")]
        known = sorted(set(own) - {Path(_CHOICE).stem}) or SHIPPED
        raise UserError(
            f"There is no {FOLDER}/{language}.toml. Choose from: {', '.join(known)}. 'belieflab "
            "init' on a study folder writes en.toml and de.toml; for another language, copy one."
        )
    return shipped_texts(experiment, language)


def texts_to_resume(session: Session, root: Path | None, language: str | None) -> Texts:
    """Return the texts that a session began with, unless another language is asked for."""
    experiment = session.header.experiment
    if session.sittings:
        own = stored_texts(experiment, session.sittings[-1].texts)
        if language is None or language.lower() == own.language:
            return own
    return texts_for(root, experiment, language)


def change_since_last(data: Path, header: Header, texts: Texts) -> str | None:
    """Say how the texts differ from those of the last person who read this language."""
    headers = readable_headers(data)[0]
    peers = [
        f for f, h in headers.items() if (h.experiment, h.source) == (header.experiment, "human")
    ]
    for folder in sorted(peers, key=lambda folder: headers[folder].created, reverse=True):
        try:
            sittings = read_session(folder, skip_damaged=True).sittings
            old = stored_texts(header.experiment, sittings[0].texts) if sittings else None
        except (UserError, OSError):
            continue  # Someone else's damaged session must not hold up this participant.
        if old is not None and old.language == texts.language:
            change = first_difference(old.model_dump(mode="json"), texts.model_dump(mode="json"))
            if change is None:
                return None
            # Only the entry is named, since its words may give away a question's right answer.
            return (
                f"The texts have changed since {headers[folder].participant}'s session, in "
                f"'{change.split()[0].removeprefix('entries.')}'. Each sitting logs its own."
            )
    return None
