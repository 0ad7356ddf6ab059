"""spark-submit [--master URL] jobs/build_bags.py -c CONFIG [section.key=value ...]"""

import sys

from relpipe.cli.main import main

if __name__ == "__main__":
    main(["build-bags", *sys.argv[1:]])
