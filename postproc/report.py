#!/usr/bin/python3
from amstudy.report import main

if __name__ == "__main__":
    raise SystemExit(main())
