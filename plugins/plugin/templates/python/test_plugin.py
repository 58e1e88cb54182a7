import sys
import unittest
from pathlib import Path

sys.path.append(str(Path(__file__).parent / ".berth-sdk/sdk/python"))

from berth import Error
from plugin import hello


class HelloTest(unittest.TestCase):
    def test_greets_by_name(self) -> None:
        self.assertEqual(hello("Ada"), {"greeting": "Hello, Ada!"})

    def test_refuses_an_empty_name(self) -> None:
        self.assertRaises(Error, hello, " ")
