import sys

from bench.validity.run import main

if __name__ == "__main__":
    sys.exit(main())
