"""Find config files: a local one, else the packaged one of that name."""

from pathlib import Path

from retinaseg.errors import UserError
from retinaseg.training.runs import CONFIG

PACKAGED = Path(__file__).parent.parent / "configs"
FLAGS = ("--config", "-c")


def find_config(name: str) -> Path:
    packaged = {path.name: path for path in sorted(PACKAGED.glob("*.yaml"))}
    if Path(name).is_file():
        return Path(name)
    if found := packaged.get(name.removeprefix("configs/").removesuffix(".yaml") + ".yaml"):
        return found
    raise UserError(f"There is no config '{name}'. Give a file, or one of: {', '.join(packaged)}.")


def read_config(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def resolve_configs(arguments: list[str]) -> tuple[list[str], list[Path]]:
    """The arguments with each config's real path, and those paths.

    Configs come first, so that an explicit option wins wherever it was typed.
    """
    others, configs = [], []
    remaining = iter(arguments)
    for argument in remaining:
        flag, joined, value = argument.partition("=")
        if flag in FLAGS:
            configs.append(find_config(value if joined else next(remaining, "")))
        else:
            others.append(argument)
    return [*(f"--config={path}" for path in configs), *others], configs


def run_name(configs: list[Path]) -> str | None:
    """Runs are filed under their configs' names; a run's own saved config keeps its name."""
    names = [
        path.resolve().parts[-3] if path.resolve().match(f"*/version_*/{CONFIG}") else path.stem
        for path in configs
    ]
    return "+".join(names) or None


def config_folders(configs: list[Path]) -> list[str]:
    """Where the modules that users' own configs name may lie."""
    own = [path.resolve().parent for path in configs if path.parent != PACKAGED]
    return [str(folder) for folder in dict.fromkeys([*own, Path.cwd()] if own else [])]
