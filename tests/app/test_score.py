"""`aam score`, and the tables that it reads."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from realtime.app.interval_tables import read_intervals
from realtime.attention.scoring import SourceInterval, score_alarms
from realtime.attention.states import State
from realtime.errors import InputError
from support.commands import run_aam

ALARMS = """source,state,cause,start,end,duration
trips/a.mp4,microsleep,eyes closed for 1 s,11.000,13.000,2.000
trips/a.mp4,asleep,eyes closed for 3 s,13.000,15.000,2.000
trips/a.mp4,distracted,"off the road for 3 s, looking down",103.500,105.000,1.500
trips/a.mp4,distracted,"off the road for 3 s, looking left",500.000,501.000,1.000
'=b.mp4,distracted,"off the road for 3 s, looking left",10.000,12.000,2.000
"""
ANNOTATIONS = """source,state,start,end
a.mp4,asleep,10,15
a.mp4,distracted,100,105
a.mp4,distracted,200,210
a.mp4,attentive,210,1200
=b,distracted,5.5,600
"""
EXPECTED_INTERVAL = SourceInterval("müde fahrt.mp4", State.NO_FACE, 75.5, 3725.25)


@pytest.fixture
def run_score(tmp_path, capfd):
    def run(annotations=ANNOTATIONS, summary=None, alarms=ALARMS):
        (tmp_path / "alarms.csv").write_text(alarms)
        (tmp_path / "annotations.csv").write_text(annotations)
        (tmp_path / "summary.csv").write_text(summary or "")
        options = ["--summary", tmp_path / "summary.csv"] if summary else []
        paths = tmp_path / "alarms.csv", tmp_path / "annotations.csv"
        return run_aam(capfd, "score", *paths, *options)

    return run


def split_rows(result):
    return [line.split() for line in result.stdout.splitlines()[1:-1]]


def test_score_gives_recall_false_alarm_rate_and_delay(run_score):
    result = run_score()
    assert (result.status, result.error_lines) == (0, [])
    assert split_rows(result) == [
        ["asleep", "1", "1", "100.0%", "1", "0", "0.00", "3.00", "3.00"],
        ["microsleep", "0", "0", "-", "1", "0", "0.00", "-", "-"],
        ["distracted", "3", "2", "66.7%", "3", "1", "2.00", "4.00", "4.50"],
    ]


def test_summary_gives_durations(run_score):
    result = run_score(summary="source,duration\ntrips/a.mp4,3600\n'=b.mp4,3600\nc.mp4,7200\n")
    assert split_rows(result)[2][6] == "0.25"


def test_source_that_is_not_in_summary_is_rejected(run_score):
    result = run_score(summary="source,duration\ntrips/a.mp4,3600\n")
    assert result.status == 1
    assert "no row for '=b.mp4'" in result.error_lines[0]


def test_unmatched_sources_are_reported(run_score):
    result = run_score("source,state,start,end\nother/a.mp4,asleep,10,15\n=b,drowsy,0,1\n")
    assert split_rows(result)[0][:4] == ["asleep", "1", "0", "0.0%"]
    assert ["other/a.mp4" in line for line in result.error_lines] == [True, False]
    assert "trips/a.mp4" in result.error_lines[1]


def test_ambiguous_source_is_rejected(run_score):
    result = run_score(alarms=ALARMS + "night/a.mp4,asleep,,1,2,1\n")
    assert result.status == 1
    assert "'a.mp4' could be 'night/a.mp4', 'trips/a.mp4'" in result.error_lines[0]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("source,state,start,end\r\nmüde fahrt.mp4,no_face,75.5,3725.25\r\n", "utf-8-sig"),
        ("sep=;\nSource;State;Start (s);End (s)\nmüde fahrt.mp4;No face;75,5;3.725,25\n", "cp1252"),
        ("source\tstate\tstart\tend\nmüde fahrt.mp4\tNO-FACE\t1:15.5\t1:02:05,25\n", "utf-16"),
        (
            'Trips\n,,\nend, note,start,state,source\n"3,725.25",,75.5 s,no_face,müde fahrt.mp4',
            "utf-8",
        ),
    ],
)
def test_spreadsheet_formats_give_same_interval(tmp_path, text, encoding):
    (tmp_path / "table.csv").write_bytes(text.encode(encoding))
    assert read_intervals(tmp_path / "table.csv") == [EXPECTED_INTERVAL]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,sleepy,1,2", "line 2: state must be one of .* got 'sleepy'"),
        ("a,asleep,3,2", r"end \(2\) is before start \(3\)"),
        ("a,asleep,1,", "end is empty"),
        ("a,asleep,nan,2", "start must be seconds"),
        ("a,asleep,-1,2", "start must be seconds"),
        ("a,asleep,1:75,200", "start must be seconds"),
        ('a,asleep,1,"1,234"', "end is ambiguous"),
        ('a,asleep,"0,5",1.234', "end is ambiguous"),
        ("a,asleep,1,5,2,5", "more cells than the header"),
    ],
)
def test_invalid_row_is_named(tmp_path, row, message):
    (tmp_path / "table.csv").write_text(f"source,state,start,end\n{row}\n")
    with pytest.raises(InputError, match=message):
        read_intervals(tmp_path / "table.csv")


@pytest.mark.parametrize(
    ("content", "message"), [(b"a,asleep,1,2", "no header row"), (b"PK\x03\x04", "not a CSV")]
)
def test_file_that_is_not_table_is_rejected(tmp_path, content, message):
    (tmp_path / "table.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_intervals(tmp_path / "table.csv")


INTERVALS = st.lists(
    st.builds(
        lambda source, start, length: SourceInterval(source, State.DROWSY, start, start + length),
        st.sampled_from("ab"),
        st.integers(0, 60),
        st.integers(0, 15),
    ),
    min_size=1,
    max_size=8,
)


@given(alarms=INTERVALS, annotations=INTERVALS)
def test_matching_equals_exhaustive_search(alarms, annotations):
    def find_starts(query, intervals):
        return [
            item.start
            for item in intervals
            if item.source == query.source
            and query.start - 1 <= item.end
            and item.start <= query.end + 1
        ]

    (score,) = score_alarms(alarms, annotations, 1)
    starts = [(item.start, find_starts(item, alarms)) for item in annotations]
    assert score.delays == [min(found) - start for start, found in starts if found]
    assert score.false_alarm_count == sum(not find_starts(item, annotations) for item in alarms)
