"""ray job submit -- python jobs/train.py -c CONFIG [section.key=value ...]"""

import sys

from relpipe.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
