import sys

from bench.validity.report import main

if __name__ == "__main__":
    sys.exit(main())
