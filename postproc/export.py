#!/usr/bin/python3
from amstudy.export import main

if __name__ == "__main__":
    raise SystemExit(main())
