"""One sorted CDXJ index of many .warc.gz files, made on Spark.

    spark-submit index.py OUT.cdxj INPUT... [--split-size BYTES] [--command "warc-streams"] [--extractor "node extract.js"]

An input is a path that every executor can read, or an http(s) URL whose server honours Range.
"""

import argparse
import os
import shlex
import subprocess
import urllib.request

from pyspark import SparkContext, StorageLevel


def size_of(location):
    if "://" not in location:
        return os.path.getsize(location)
    with urllib.request.urlopen(urllib.request.Request(location, method="HEAD")) as response:
        return int(response.headers["Content-Length"])


def splits_of(location, step):
    location = location if "://" in location else os.path.abspath(location)
    return [(location, f"{start}-{start + step}") for start in range(0, size_of(location), step)]


def lines_of(command):
    """A failure fails the task. Spark then drops its lines and runs it again."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        yield from process.stdout
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("output")
parser.add_argument("inputs", nargs="+")
parser.add_argument("--split-size", type=int, default=128 << 20)
parser.add_argument("--command", default="warc-streams")
parser.add_argument("--extractor", help="a program of your own, run with FILE START-END in place of cdx")
args = parser.parse_args()


def work(split):
    location, byte_range = split
    # Your own extractor goes here: see extract.js.
    if args.extractor:
        return lines_of([*shlex.split(args.extractor), location, byte_range])
    return lines_of([*shlex.split(args.command), "cdx", location, "--range", byte_range])


splits = [split for location in args.inputs for split in splits_of(location, args.split_size)]
with SparkContext(appName="warc-streams index") as spark:
    # Sorting samples its input first, and must not run the command again for that.
    lines = spark.parallelize(splits, max(len(splits), 1)).flatMap(work).persist(StorageLevel.DISK_ONLY)
    with open(args.output + ".part", "w", encoding="utf-8", newline="") as output:
        output.writelines(lines.sortBy(lambda line: line).toLocalIterator())
os.replace(args.output + ".part", args.output)
