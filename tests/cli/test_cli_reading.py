"""Tables as people save them are read rightly, or refused with the cause."""

import csv
import io
import itertools
import random
import re

import pytest
from cli_support import read, run, write

from purefit.reading import source
from purefit.reading.messages import InputError

XY = {"x": [1.5, 2.0, 3.25], "y": [10.0, -20.5, 4000.0]}
UNNAMED = {"x1": XY["x"], "y": XY["y"]}

SAME_TABLE = {
    "plain": "x,y\n1.5,10\n2,-20.5\n3.25,4000\n",
    "BOM and CRLF": "\ufeffx,y\r\n1.5,10\r\n2,-20.5\r\n3.25,4000\r\n",
    "CR and no last line end": "x,y\r1.5,10\r2,-20.5\r3.25,4000",
    "tabs": "x\ty\n1.5\t10\n2\t-20.5\n3.25\t4e3\n",
    "aligned": "   x      y\n 1.5 \t 10\n   2  -20.5 \n3.25   4000\n",
    "semicolons": "x;y\n1.5;10\n2;-20.5\n3.25;4000\n",
    "decimal commas": "x;y\n1,5;10\n2;-20,5\n3,25;4000\n",
    "decimal commas and spaces": "x y\n1,5 10,0\n2,0 -20,5\n3,25 4000,0\n",
    "quoted decimal commas": 'x,y\n"1,5",10\n2,"-20,5"\n"3,25",4000\n',
    "thousands commas": 'x,y\n1.5,10\n2,-20.5\n3.25,"4,000.0"\n',
    "thousands points": "x;y\n1,5;10\n2;-20,5\n3,25;4.000,0\n",
    "thousands spaces": "x;y\n1,5;10\n2;\u221220,5\n3,25;4\u00a0000\n",
    "quotes and spaces": '"x" , "y" \n "1.5" , 10\n2 , "-20.5"\n3.25,4000\n',
    "empty rows": "\n\nx,y\n\n1.5,10\n,\n2,-20.5\n   \n3.25,4000\n,\n\n",
    "trailing separators": "x,y,\n1.5,10,\n2,-20.5,\n3.25,4000,\n",
    "trailing separators below the header": "x,y\n1.5,10,\n2,-20.5,\n3.25,4000,\n",
    "title": "Survey, spring, 2024\n\nx,y\n1.5,10\n2,-20.5\n3.25,4000\n",
    "padded title": "Survey;\n;\nx;y\n1,5;10\n2;-20,5\n3,25;4000\n",
    "title as wide as the table": "Spring survey\n\nx y\n1.5 10\n2 -20.5\n3.25 4000\n",
    "export details": "Rows,3\nx,y\n1.5,10\n2,-20.5\n3.25,4000\n",
    "separator line": "sep=;\nx;y\n1.5;10\n2;-20.5\n3.25;4000\n",
    "NumPy header": "# x y\n1.5 10\n2 -20.5\n3.25 4000\n",
    "pandas labels": ",x,y\n0,1.5,10\n1,2,-20.5\n2,3.25,4000\n",
    "pandas labels saved twice": "Unnamed: 0,x,y\n0,1.5,10\n1,2,-20.5\n2,3.25,4000\n",
    "R write.csv": '"","x","y"\n"a",1.5,10\n"b",2,-20.5\n"c",3.25,4000\n',
    "R write.table": '"x" "y"\n"1" 1.5 10\n"2" 2 -20.5\n"3" 3.25 4000\n',
    "printed frame": "      x     y\n0   1.5    10\n1     2 -20.5\n2  3.25  4000\n",
    "comments": '# Since 1998\n% 12,5\nx,y\n1.5,10\n#7,8\n2,-20.5\n% 1 "a\n3.25,4000\n# end\n',
    "commented header": "# Run 7, 12 May\n# x,y\n1.5,10\n2,-20.5\n3.25,4000\n",
    "commented header, no space": "#x\ty\n1.5\t10\n2\t-20.5\n3.25\t4000\n",
    "Octave header": "% x y\n1.5 10\n2 -20.5\n3.25 4000\n",
    "R's row names": "rownames,x,y\n1,1.5,10\n2,2,-20.5\n3,3.25,4000\n",
    "symbols": 'x,y\n1.5 kg,$10\n2 kg,-$20.50\n3.25kg,"$4,000"\n',
    "per cent and euros": "x;y\n1,5 %;10 €\n2 %;-20,5 €\n3,25 %;4.000 €\n",
    "a mark that other cells settle": 'x,y\n"1,5",10\n2,"-20,5"\n"3,25",4.000\n',
    "a small table": "Run 7 of 12\nn,mean,sd\n3,2.2,0.9\n\nx,y\n1.5,10\n2,-20.5\n3.25,4000\n",
    "full-width digits": "x,y\n１．５,１０\n２,－２０．５\n３．２５,４，０００\n",
    "full-width symbols": "x\ty\n１．５％\t￥１０\n２％\t－￥２０．５\n３．２５％\t￥４０００\n",
    "a long preamble": "Some words on it.\n" * 300 + "x,y\n1.5,10\n2,-20.5\n3.25,4000\n",
    "starting at B2": ",,\n,x,y\n,1.5,10\n,2,-20.5\n,3.25,4000\n",
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_ways_to_save_one_table(tmp_path, text):
    assert read(write(tmp_path, text)) == XY


@pytest.mark.parametrize(
    "text",
    [
        "1.5 10\n2 -20.5\n3.25 4000\n",
        "1.5\t10\n2 -20.5\n3.25 \t 4000\n",
        "1.5, 10\n2, -20.5\n3.25, 4000\n",
        "1,5;10,0\n2,0;-20,5\n3,25;4000,0\n",
        "1,5 10,0\n2,0 -20,5\n3,25 4000,0\n",
        "# measured on Monday\n1.5 10\n2 -20.5\n3.25 4000\n",
    ],
)
def test_no_header(tmp_path, text):
    assert read(write(tmp_path, text)) == UNNAMED


def test_small_whole_numbers_are_neither_names_nor_totals(tmp_path):
    assert read(write(tmp_path, "0,1\n1,2\n1,3\n2,6\n3,7\n"))["y"] == [1, 2, 3, 6, 7]
    assert read(write(tmp_path, "0 0\n1 2\n2 4\n3 6\n"))["y"] == [0, 2, 4, 6]


def test_a_column_may_hold_its_own_name(tmp_path):
    path = write(tmp_path, "age,smoker,cost\n30,smoker,5\n40,no,2\n50,no,4\n60,smoker,9\n")
    assert read(path)["smoker"] == ["smoker", "no", "no", "smoker"]


def test_spaces_within_text_do_not_separate(tmp_path):
    text = "flat type,y\nFlat 3 bed 2 bath,1\nFlat 3 bed 2 bath,2\n"
    assert read(write(tmp_path, text)) == {"flat type": ["Flat 3 bed 2 bath"] * 2, "y": [1, 2]}


# The table, what the message must hold, the flags that it names, and the result with those flags.
DOUBTS = {
    "stray word": (
        "x,y\nabout 1,5\n2,6\n3,7\n",
        "line 2, column 'x': 'about 1' is not a number",
        ["--missing", "about 1", "--drop-missing"],
        {"x": [2, 3], "y": [6, 7]},
    ),
    "missing cell": (
        "x,y\n1,5\n\n2,#N/A\n,7\n4,8\n",
        "line 4, column 'y': '#N/A' is a missing value",
        ["--drop-missing"],
        {"x": [1, 4], "y": [5, 8]},
    ),
    "1.234 among semicolons": (
        "x;y\n1;950\n2;1.234\n",
        "line 3, column 'y': '1.234' is ambiguous",
        ["--decimal", "comma"],
        {"x": [1, 2], "y": [950, 1234]},
    ),
    "1,234": (
        'x,y\n1,"1,234"\n2,7\n',
        "line 2, column 'y': '1,234' is ambiguous",
        ["--decimal", "point"],
        {"x": [1, 2], "y": [1234, 7]},
    ),
    "day or month first": (
        "d,y\n01/02/1970,1\n01/02/1970,2\n",
        "line 2, column 'd': '01/02/1970'",
        ["--date-format", "%d/%m/%Y"],
        {"d": [31, 31], "y": [1, 2]},
    ),
    "date or number": (
        "d,y\n19700131,1\n19700201,2\n",
        "line 2, column 'd': '19700131'",
        ["--numeric", "d"],
        {"d": [19700131, 19700201], "y": [1, 2]},
    ),
    "unique names": (
        "who,x,y\nAda,1,2\nBo,2,3\nCy,4,4\n",
        "line 2, column 'who': 'Ada' is unique",
        ["--ignore", "who"],
        {"x": [1, 2, 4], "y": [2, 3, 4]},
    ),
    "units": (
        "mass,y\n2 kg,1\n600 g,2\n3 kg,4\n",
        "line 2, column 'mass': '2 kg' is one of many numbers whose units differ",
        ["--categorical", "mass"],
        {"mass": ["2 kg", "600 g", "3 kg"], "y": [1, 2, 4]},
    ),
    "a full stop": (
        "c,y\nred,1\nred,2\nred.,4\n",
        "line 4, column 'c': 'red.' differs from 'red'",
        ["--categorical", "c"],
        {"c": ["red", "red", "red."], "y": [1, 2, 4]},
    ),
    "wide letters": (
        "c,y\nred,1\nred,2\nｒｅｄ,4\n",
        "line 4, column 'c': 'ｒｅｄ' differs from 'red'",
        ["--categorical", "c"],
        {"c": ["red", "red", "ｒｅｄ"], "y": [1, 2, 4]},
    ),
    "ditto marks": (
        'site,x,y\nOslo,1,2\n",2,4.1\n",3,6\nOslo,4,8.3\n',
        "line 3 has a quotation mark that joins it to line 4",
        ["--skip", "3-4"],
        {"site": ["Oslo"] * 2, "x": [1, 4], "y": [2, 8.3]},
    ),
    "0, 1, 2 above whole numbers": (
        "0,1,2\n3,1,8\n1,5,2\n",
        "line 1 could be the columns' names",
        ["--header"],
        {"0": [3, 1], "1": [1, 5], "2": [8, 2]},
    ),
    "decades as names": (
        "1990,2000,2010\n1.5,2,3\n2.5,4.5,1\n",
        "line 1 could be the columns' names",
        ["--header"],
        {"1990": [1.5, 2.5], "2000": [2, 4.5], "2010": [3, 1]},
    ),
    "wavelengths as names": (
        "400.5,412.5\n0.1,0.3\n0.2,0.1\n",
        "line 1 could be the columns' names",
        ["--header"],
        {"400.5": [0.1, 0.2], "412.5": [0.3, 0.1]},
    ),
    "1.200 among tabs": (
        "x\ty\n1\t950\n2\t1.200\n",
        "line 3, column 'y': '1.200' is ambiguous",
        ["--decimal", "comma"],
        {"x": [1, 2], "y": [950, 1200]},
    ),
    "1.200 among spaces": (
        "x y\n1 950\n2 1.200\n",
        "line 3, column 'y': '1.200' is ambiguous",
        ["--decimal", "comma"],
        {"x": [1, 2], "y": [950, 1200]},
    ),
    "a code for missing": (
        "t,rh\n10,70\n-200,-200\n30,50\n69,11\n-200,-200\n",
        "line 3, column 't': -200 lies so far",
        ["--missing=-200", "--drop-missing"],
        {"t": [10, 30, 69], "rh": [70, 50, 11]},
    ),
    "a value like a code": (
        "x,y\n1,9999\n9999,2\n3,5\n4,7\n",
        "line 3, column 'x': 9999 lies so far",
        ["--numeric", "x,y"],
        {"x": [1, 9999, 3, 4], "y": [9999, 2, 5, 7]},
    ),
    "totals first": (
        "c,x,y\nTotal,10,21\na,1,2\na,2,4\nb,3,6\nb,4,9\n",
        "line 2 looks like a row of totals",
        ["--skip", "2"],
        {"c": list("aabb"), "x": [1, 2, 3, 4], "y": [2, 4, 6, 9]},
    ),
    "totals among the rows": (
        "x,y\n1,2\n2,4\n10,21\n3,6\n4,9\n",
        "line 4 looks like a row of totals",
        ["--skip", "4"],
        {"x": [1, 2, 3, 4], "y": [2, 4, 6, 9]},
    ),
    "a row commented out": (
        "c,y\na,1\n#a,70\na,2\n",
        "line 3 could be a comment or a row of data",
        ["--comments"],
        {"c": ["a", "a"], "y": [1, 2]},
    ),
    "a row that opens like a comment": (
        "c,y\na,1\n#1,70\na,2\n",
        "line 3 could be a comment or a row of data",
        ["--no-comments"],
        {"c": ["a", "#1", "a"], "y": [1, 70, 2]},
    ),
    "the header again": (
        "x,y\n1,2\n\nx,y\n2,5\n4,6\n5,9\n",
        "line 4, column 'x'",
        ["--skip", "4"],
        {"x": [1, 2, 4, 5], "y": [2, 5, 6, 9]},
    ),
    "the header again, in a table of text": (
        "c,d\na,u\na,v\nc,d\na,u\na,v\n",
        "'c' repeats the header",
        ["--skip", "4"],
        {"c": list("aaaa"), "d": list("uvuv")},
    ),
    "a small table of the same width above": (
        "n,mean\n3,2.5\nThe data follow.\nx,y\n1,2\n2,5\n4,6\n5,9\n",
        "line 4 is text, with what looks like data above it",
        ["--skip", "1-3"],
        {"x": [1, 2, 4, 5], "y": [2, 5, 6, 9]},
    ),
    "prose above a table without names": (
        "Made in 1998 by us\nB0 1.5 0.2\nData: y x\n1 2\n2 5\n4 6\n",
        "line 3 names 3 columns",
        ["--skip", "1-3"],
        {"x1": [1, 2, 4], "y": [2, 5, 6]},
    ),
    "notes below": (
        "x,y\n1,2\n2,5\n4,6\nSource: us\nMade in 1998\n",
        "line 5 has 1 cell",
        ["--skip", "5-6"],
        {"x": [1, 2, 4], "y": [2, 5, 6]},
    ),
    "a year of two digits": (
        "d,y\n1/2/70,1\n1/21/70,2\n",
        "line 2, column 'd': '1/2/70' is ambiguous",
        ["--date-format", "%m/%d/%y"],
        {"d": [1, 20], "y": [1, 2]},
    ),
    "letter case": (
        "c,y\nred,1\nred,2\nRed,4\n",
        "line 4, column 'c': 'Red' differs from 'red'",
        ["--categorical", "c"],
        {"c": ["red", "red", "Red"], "y": [1, 2, 4]},
    ),
    "number among words": (
        "c,y\na,1\n7,2\na,4\n",
        "line 3, column 'c': '7' is a number in a column of text",
        ["--categorical", "c"],
        {"c": ["a", "7", "a"], "y": [1, 2, 4]},
    ),
    "years as names": (
        "2020,2021\n1.5,2.5\n3.5,4.5\n",
        "line 1 could be the columns' names",
        ["--header"],
        {"2020": [1.5, 3.5], "2021": [2.5, 4.5]},
    ),
    "pandas numbers as names": (
        "0,1\n1.5,2.5\n3.5,4.5\n5.5,6.0\n",
        "line 1 could be the columns' names",
        ["--no-header"],
        {"x1": [0, 1.5, 3.5, 5.5], "y": [1, 2.5, 4.5, 6]},
    ),
    "word in the first row": (
        "1,oops\n2,5\n3,6\n",
        "line 1 could be the columns' names",
        ["--skip", "1"],
        {"x1": [2, 3], "y": [5, 6]},
    ),
    "row of units": (
        "x,y\nkg,cm\n1,5\n2,6\n3,8\n",
        "line 2, column 'x': 'kg' is not a number",
        ["--skip", "2"],
        {"x": [1, 2, 3], "y": [5, 6, 8]},
    ),
    "labelled totals": (
        "c,y\na,1\na,2\nTotal,9\n",
        "line 4 looks like a row of totals",
        ["--skip", "4"],
        {"c": ["a", "a"], "y": [1, 2]},
    ),
    "bare totals": (
        "x,y\n1,5\n2,6\n4,7\n7,18\n",
        "line 5 looks like a row of totals",
        ["--keep-totals"],
        {"x": [1, 2, 4, 7], "y": [5, 6, 7, 18]},
    ),
    "long row": (
        "x,y\n1,5\n2,6,5\n3,7\n4,9\n",
        "line 3 has 3 cells, but the table has 2 columns",
        ["--skip", "3"],
        {"x": [1, 3, 4], "y": [5, 7, 9]},
    ),
    "short first row": (
        "1\n2 6\n3 7\n",
        "line 1 has 1 cell,",
        ["--skip", "1"],
        {"x1": [2, 3], "y": [6, 7]},
    ),
    "open quote": (
        'c,y\na,1\na,2\na,4\n"b,2\na,9\n',
        "line 5 has a quotation mark",
        ["--skip", "5"],
        {"c": ["a"] * 4, "y": [1, 2, 4, 9]},
    ),
    "one name twice": (
        "x,x,y\n1,2,3\n4,5,7\n",
        "columns 1 and 2 are both called 'x'",
        ["--ignore", "2"],
        {"x": [1, 4], "y": [3, 7]},
    ),
    "Windows code page": (
        "c,y\na,1\né,2\né,4\n".encode("cp1252"),
        "line 3 is not utf-8 text",
        ["--encoding", "cp1252"],
        {"c": ["a", "é", "é"], "y": [1, 2, 4]},
    ),
    "UTF-16": (
        "x\ty\r\n1\t2\r\n".encode("utf-16"),
        "line 1 is not utf-8 text",
        ["--encoding", "utf-16"],
        {"x": [1], "y": [2]},
    ),
}


@pytest.mark.parametrize(("text", "cause", "flags", "settled"), DOUBTS.values(), ids=DOUBTS)
def test_a_doubt_is_refused_with_the_flag_that_settles_it(tmp_path, text, cause, flags, settled):
    path = write(tmp_path, text)
    message = run("fit", path).refusal()
    assert cause in message
    assert " ".join(flags) in message.replace("'", "")
    assert read(path, *flags) == settled


REFUSALS = {
    "empty": ("", "the input is empty"),
    "header alone": ("x,y\n", "no rows"),
    "one column": ("x\n1\n2\n", "1 column"),
    "infinity": ("x,y\n1,2\n2,inf\n3,4\n", "line 3, column 'y': 'inf' is not a number"),
    "overflow": ("x,y\n1,2\n2,1e999\n", "line 3, column 'y': '1e999' is too large"),
    "underscore": ("x,y\n1,2\n2,1_0\n3,4\n", "'1_0' is not a number"),
    "two lines": ('x,y\n1,2\n3,5\n2,"1\n0"\n', "line 4, column 'y'"),
    "both marks": ("x;y\n1,5;2,5\n2.5;3\n", "line 3, column 'x': '2.5' is a number only with"),
    "bare decimal commas": ("x,y\n1,2,5\n2,3,5\n", "line 1 names 2 columns, but the rows have 3"),
    "no such day": ("d,y\n2023-02-28,1\n2023-02-29,2\n", "line 3, column 'd'"),
    "some zones": ("d,y\n2024-01-01T00:00Z,1\n2024-01-02T00:00,2\n", "without a time zone"),
    "one symbol": ("p,y\n5,1\n$6,2\n7,4\n", "line 3, column 'p': '$6' is not a number"),
    "both orders": ("d,y\n13/1/1970,1\n1/13/1970,2\n", "'13/1/1970' is ambiguous"),
    "NUL": ("x,y\n1,2\n3,\0\n", "line 3 holds a NUL"),
    "long line": ("x,y\n" + "1" * 1_100_000, "line 2 is longer than the limit"),
    "many columns": ("1," * 20_001 + "1\n", "limit of 20,000"),
    "many categories": ("c,y\n" + "".join(f"k{i // 2},1\n" for i in range(2002)), "1,000 categ"),
}


@pytest.mark.parametrize(("text", "cause"), REFUSALS.values(), ids=REFUSALS)
def test_refusals(tmp_path, text, cause):
    assert cause in run("fit", write(tmp_path, text)).refusal()


@pytest.mark.parametrize(
    ("cell", "days"),
    [
        ("1970-01-11", 10),
        ("1969-12", -31),
        ("1970-01-02 06:00", 1.25),
        ("1970-01-01T00:00:01.5", 1.5 / 86400),
        ("1970-01-02T06:00:00Z", 1.25),
        ("1970-01-02T06:00:00+06:00", 1),
        ("1970-01-02T06:00-0600", 1.5),
        ("18:00:00", 0.75),
        ("6:00 pm", 0.75),
        ("15/01/1970", 14),
        ("1/15/1970 6:00 AM", 14.25),
        ("15.01.1970 06:00:00", 14.25),
        ("1970/01/15", 14),
        ("15 Jan 1970", 14),
        ("15-January-1970", 14),
        ('"May 2, 1970"', 121),
        ("Feb 1970", 31),
        ("1970年1月15日", 14),
        ("１９７０／０１／１５", 14),
        ("19700102T060000", 1.25),
        ("19700102T1200+0600", 1.25),
        ("1970Q2", 90),
        ("1970-q3", 181),
        ("Q2 1970", 90),
        ("1970H2", 181),
        ("1970M02", 31),
        ("1970m12", 334),
        ("1970-W02", 4),
        ("1970W023", 6),
        ("15JAN1970", 14),
        ("15jan1970:06:00:00", 14.25),
        ("FEB1970", 31),
        ("1970_01_15", 14),
        ('"Thu, 15 Jan 1970 06:00:00 GMT"', 14.25),
        ('"Thursday, January 15, 1970"', 14),
        ("15/Jan/1970:12:00:00 +0600", 14.25),
    ],
)
def test_dates_become_days(tmp_path, cell, days):
    assert read(write(tmp_path, f"d,y\n{cell},1\n"))["d"] == [days]


@pytest.mark.parametrize(
    "pair",
    [
        ("1st", "2nd"),
        ("Q1", "Q2"),
        ("18-24", "25-34"),
        ("May", "Na"),
        ("1. Single", "2. Married"),
        ("Good", "Average"),
        ("2", "3+"),
        ("4WD", "FWD"),
        ("5000W12", "7300M01"),
        ("1990-1999", "2000-2009"),
        ("Week 1", "Week 2"),
        ("Mars 2", "Decade 3"),
        ("<5", "5+"),
        ("1(a)", "1(b)"),
        ("#FF0000", "#00FF00"),
    ],
)
def test_categories_that_resemble_something_else(tmp_path, pair):
    text = "c,y\n" + "".join(f"{cell},{i}.5\n" for i, cell in enumerate(pair * 3))
    assert read(write(tmp_path, text))["c"] == list(pair * 3)


def test_columns_by_name_in_any_case_or_by_number(tmp_path):
    path = write(tmp_path, 'Größe,"a, b",面积,Cafe\u0301\n1,2,3,4\n')
    assert read(path, "--target", "GRÖSSE", "--features", "面积,café") == {
        "面积": [3],
        "Café": [4],
        "Größe": [1],
    }
    assert read(path, "--features", "a, b", "--target", "3") == {"a, b": [2], "面积": [3]}
    assert "The columns are 'Größe', " in run("fit", path, "--target", "price").refusal()
    assert "in both" in run("fit", path, "--target", "1", "--ignore", "größe").refusal()


def test_unused_columns_may_hold_anything(tmp_path):
    path = write(tmp_path, 'x,y,note\n1,2,\n2,3,"two\nlines"\n4,5,12\n')
    assert read(path, "--ignore", "note") == {"x": [1, 2, 4], "y": [2, 3, 5]}


def random_table(rng):
    rows = rng.choice([4, 9, 40, 260])
    words = rng.sample(["red", "New York", 'a "b"', "x; y", "u, v", "Муро", "=1+1"], 2)
    makers = [
        lambda row: rng.randint(-999, 10**6) / 100 + 0.005,
        lambda row: float(rng.randint(3, 999)),
        lambda row: rng.gauss(0, 1) * 10.0 ** rng.randint(-30, 30),
        lambda row: words[row % 2],
    ]
    chosen = [rng.choice(makers) for _ in range(rng.randint(1, 4))] + [lambda row: 0.5 + row**2]
    names = rng.sample(["a", "floor area", "价格", "b (kg)", "p, q", "é"], len(chosen))
    return {name: [make(row) for row in range(rows)] for name, make in zip(names, chosen)}


def random_file(rng, table):
    separator, mark = rng.choice([",.", ",,", ";.", ";,", "\t.", "\t,", " .", " ,"])
    rows = [list(table)] + [
        [cell if isinstance(cell, str) else repr(cell).replace(".", mark) for cell in row]
        for row in zip(*table.values())
    ]
    if rng.random() < 0.3:
        rows = [[number - 1 if number else "", *row] for number, row in enumerate(rows)]
        rows[0][0] = "Unnamed: 0" if separator == " " else ""
    if rng.random() < 0.3:
        rows.insert(rng.randint(1, len(rows)), [])
    if rng.random() < 0.3:
        rows[:0] = [["Results"], []]
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    end = rng.choice(["\n", "\r\n", "\r"])
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=end).writerows(rows)
    return rng.choice(["", "\ufeff"]) + text.getvalue()


@pytest.mark.parametrize("seed", range(10))
def test_any_saved_table_reads_back_exactly(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    for _ in range(15):
        monkeypatch.setattr(source, "CHUNK_BYTES", rng.choice([7, 100, 1 << 18]))
        table = random_table(rng)
        text = random_file(rng, table)
        assert read(write(tmp_path, text)) == table, text


DAMAGE = '\n\r\t ,;."#-e0x:\ufeff\u0663'


@pytest.mark.parametrize("seed", range(10))
def test_a_damaged_table_is_refused_or_read_as_finite_columns(tmp_path, seed):
    rng, refused = random.Random(seed), 0
    for _ in range(60):
        text = list(rng.choice(list(SAME_TABLE.values())))
        for _ in range(rng.randint(1, 6)):
            place = rng.randrange(len(text))
            text[place : place + rng.randint(0, 3)] = rng.choice(DAMAGE)
        try:
            columns = read(write(tmp_path, "".join(text))).values()
        except InputError:
            refused += 1
            continue
        assert len({len(column) for column in columns}) == 1
        assert all(isinstance(v, str) or v - v == 0 for column in columns for v in column)
    assert 30 <= refused <= 57


@pytest.mark.parametrize("mark", DAMAGE.strip("\n\r"), ids=ascii)
def test_a_damaged_cell_is_read_as_float_reads_it_or_refused_by_its_line(tmp_path, mark):
    for row, column, place in itertools.product((2, 6), (0, 1), range(6)):
        cells = [[f"{10 + i}.25", f"{20 + i * i}.75"] for i in range(9)]
        cells[row][column] = cells[row][column][:place] + mark + cells[row][column][place:]
        path = write(tmp_path, "".join(",".join(each) + "\n" for each in [["x", "y"], *cells]))
        if (mark, column, place) == ("#", 0, 0):  # The row is now a comment.
            del cells[row]
        elif (mark, column, place) == (",", 1, 5):  # An empty cell at the end is none.
            cells[row][column] = cells[row][column].rstrip(",")
        try:
            expected = dict(zip("xy", ([float(x) for x in each] for each in zip(*cells))))
        except ValueError:
            with pytest.raises(InputError, match=rf"^line {row + 2}\b"):
                read(path)
        else:
            assert read(path) == expected


def test_a_quoted_cell_may_span_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "CHUNK_BYTES", 16)
    text = "c,y\n" + "".join(f'"one\ntwo\nthree",{row}\n' for row in range(100))
    assert read(write(tmp_path, text)) == {"c": ["one two three"] * 100, "y": list(range(100))}
    assert "line 302, column 'y'" in run("fit", write(tmp_path, text + "a,?\n")).refusal()


def test_a_large_file_keeps_its_values_and_line_numbers(tmp_path, monkeypatch, backend):
    monkeypatch.setattr(source, "CHUNK_BYTES", 40_000)
    rng = random.Random(1)
    xs = [rng.random() for _ in range(9_000)]
    lines = ["x,y", *(f"{x!r},{row}" for row, x in enumerate(xs))]
    path = write(tmp_path, "\n".join(lines))
    assert read(path) == {"x": xs, "y": list(range(9_000))}
    assert 5000 not in read(path, "--missing", "5000", "--drop-missing")["y"]
    lines[7000] = "-1,2"
    message = run("fit", write(tmp_path, "\n".join(lines)), "--term", "log(x)").refusal()
    assert "line 7001" in message
    lines[7000] = "1,"
    assert "line 7001, column 'y'" in run("fit", write(tmp_path, "\n".join(lines))).refusal()


def test_a_number_that_marks_missing_values_in_any_spelling(tmp_path):
    path = write(tmp_path, "x,y\n-999.0,2\n3.5,4\n4.5,-999\n5.5,7\n")
    assert read(path, "--missing=-999", "--drop-missing") == {"x": [3.5, 5.5], "y": [4, 7]}


def test_a_last_row_of_averages_is_no_data(tmp_path):
    path = write(tmp_path, "name,x,y\na,1,2\nb,2,5\nc,3,5\nAverage,2,4\n")
    assert "--skip 5" in run("fit", path, "--ignore", "name").err


def test_a_rating_of_average_averages_nothing(tmp_path):
    path = write(tmp_path, "name,x,y\nGood,1,2\nGood,2,5\nPoor,3,5\nPoor,4,8\nAverage,9,7\n")
    assert read(path)["x"] == [1, 2, 3, 4, 9]


def test_rows_with_gaps_are_never_taken_for_titles(tmp_path):
    path = write(tmp_path, "x,z,y\n1,,2\n2,,4.1\n3,,6\n\nx,z,y\n4,1,8\n5,2,9\n6,1,13\n7,3,14\n")
    assert "--skip 6" in run("fit", path, "--features", "x").refusal()
    assert read(path, "--features", "x", "--skip", "6")["x"] == [1, 2, 3, 4, 5, 6, 7]


def test_spaces_and_then_a_tab(tmp_path):
    path = write(tmp_path, '18.0   8   3.5\t"a name"\n15.0   6   2.5\t"a name"\n')
    expected = {"x1": [18, 15], "x2": [8, 6], "x3": [3.5, 2.5], "y": ["a name"] * 2}
    assert read(path) == expected


def test_a_missing_word_in_the_first_row_is_data(tmp_path):
    path = write(tmp_path, "3,?,aa,10\n4,1,aa,12\n5,2,aa,15\n")
    assert read(path, "--missing", "?", "--ignore", "2")["y"] == [10, 12, 15]


def test_spreadsheet_errors_are_missing(tmp_path):
    path = write(tmp_path, "x,y\n#DIV/0!,1\n2,#VALUE!\n3,4\n#REF!,5\n")
    assert read(path, "--drop-missing") == {"x": [3], "y": [4]}


def test_years_beside_a_name_are_a_header(tmp_path):
    path = write(tmp_path, "rownames,1990,2000\n1,1.5,2\n2,3,4\n")
    assert read(path) == {"1990": [1.5, 3], "2000": [2, 4]}


def test_each_column_takes_its_own_date_format(tmp_path):
    path = write(tmp_path, "d,t,y\n02/01/1970,06.00.00,1\n13/01/1970,18.00.00,2\n")
    columns = read(path, "--date-format", "%d/%m/%Y", "--date-format", "%H.%M.%S")
    assert (columns["d"], columns["t"]) == ([1, 12], [0.25, 0.75])


def test_a_stated_date_format_is_never_overruled(tmp_path):
    path = write(tmp_path, "d,y\n01/02/1970,1\n13/01/1970,2\n")
    assert "line 3, column 'd'" in run("fit", path, "--date-format", "%m/%d/%Y").refusal()


def test_a_late_row_settles_the_earlier_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "CHUNK_BYTES", 500)
    path = write(tmp_path, "d;y\n" + "02/01/1970;1.200\n" * 400 + "13/01/1970;0,5\n")
    assert read(path) == {"d": [1] * 400 + [12], "y": [1200] * 400 + [0.5]}


@pytest.mark.parametrize("seed", range(5))
def test_every_line_is_fitted_or_counted(tmp_path, monkeypatch, backend, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(source, "CHUNK_BYTES", rng.choice([50, 1500, 1 << 19]))
    odd = ["", ",,", "# 1,2,3", "%a note", "NA,a,1", '7,"two\nlines",8']
    lines = [rng.choice(odd) if rng.random() < 0.02 else f"{i},a,{i % 7}" for i in range(900)]
    path = write(tmp_path, "\n".join(["Title", "x,note,y", *lines, "1,a,2\n"]))
    result = run("fit", path, "--ignore", "note", "--drop-missing", "--json")
    counted = sum(map(int, re.findall(r"(?:left out|dropped) (\d+)", result.err)))
    assert result.json()["rows"] == sum(line[:1].isdigit() for line in lines) + 1
    assert result.json()["rows"] + counted == len(lines) + 2
