def plan(
    width: int,
    height: int,
    side: str,
    size: int,
    shrink: bool,
    enlarge: bool,
    max_side: int,
    multiple: int,
    pad: bool,
    min_width: int,
) -> tuple[int, int, int, int]: ...
