#!/usr/bin/env python3
from amstudy.public_data import main

if __name__ == "__main__":
    raise SystemExit(main())
