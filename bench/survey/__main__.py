import sys

from bench.survey.report import main

sys.exit(main())
