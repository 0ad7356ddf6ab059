"""spark-submit [--master URL] jobs/score.py -c CONFIG [section.key=value ...]"""

import sys

from relpipe.cli.main import main

if __name__ == "__main__":
    main(["score", *sys.argv[1:]])
