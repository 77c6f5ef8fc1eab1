from .chain import RowChain
from .rows import Rows

class FlexibleChain(RowChain):
    def __init__(self, rows: Rows, beta: float, by_size: bool) -> None: ...
