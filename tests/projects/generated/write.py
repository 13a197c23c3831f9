import sys
from pathlib import Path

Path(sys.argv[1]).write_text("int seven = 7;\n")
