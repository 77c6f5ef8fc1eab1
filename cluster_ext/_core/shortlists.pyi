from .source import Source

class Shortlists:
    def __init__(self, source: Source, workers: int) -> None: ...
