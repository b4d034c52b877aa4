"""The command line. The product is imported inside each command, so that help comes at once."""

import atexit
import gc
import io
import json
import logging
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from pathlib import Path
from signal import SIGTERM, signal
from threading import current_thread, main_thread
from typing import TYPE_CHECKING, Any

import click

from gofreport.core.errors import InputError
from gofreport.core.garbage import seldom_collected
from gofreport.core.terminal import Forgiving, encodable
from gofreport.results import Paper
from gofreport.results.settings import DEFAULTS

if TYPE_CHECKING:
    from gofreport.report import Report

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class _Terminated(KeyboardInterrupt):
    """SIGTERM, which a batch system sends at its time limit, is handled as Ctrl-C is."""


def _terminate(*_: object) -> None:
    raise _Terminated


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        # A stream is None if it was closed before the start.
        out, err = (Forgiving(stream or io.StringIO()) for stream in (sys.stdout, sys.stderr))
        with redirect_stdout(out), redirect_stderr(err), ExitStack() as stack:
            # The exit would search every module for garbage. Only a user's code may leave some
            # that matters, such as a file that is yet to be flushed.
            if not any("python:" in word.lower() for word in ctx.args):
                atexit.register(gc.freeze)
            logging.basicConfig(format="%(message)s", handlers=[_own_messages()])
            if current_thread() is main_thread():
                stack.callback(signal, SIGTERM, signal(SIGTERM, _terminate))
            try:
                return super().invoke(ctx)
            except (InputError, OSError) as error:
                _tell(f"Error: {error}")
            except MemoryError:
                _tell("Error: Memory ran out. Use fewer --jobs, or a smaller network.")
            except KeyboardInterrupt as interrupt:
                _tell("\nInterrupted.")
                sys.exit(143 if isinstance(interrupt, _Terminated) else 130)
            sys.exit(2)


def _answer(text: object) -> None:
    print(encodable(str(text)), flush=True)
    error = getattr(sys.stdout, "error", None)
    # A reader that closes the pipe, as `head` does, has all that it wants.
    if error and not isinstance(error, BrokenPipeError):
        raise OSError(error.errno, error.strerror, "standard output")


def _tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _own_messages() -> logging.Handler:
    handler = logging.StreamHandler()
    handler.addFilter(logging.Filter("gofreport"))
    return handler


def _options(*options: Decorator) -> Decorator:
    def apply(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def _flag(name: str, text: str) -> Decorator:
    return click.option(name, is_flag=True, default=None, help=text)


def _one_or_more(_: object, __: object, files: Sequence[str]) -> str | list[str] | None:
    return list(files) if files[1:] else next(iter(files), None)


def _networks(required: bool) -> Decorator:
    return click.argument("network", nargs=-1, required=required, callback=_one_or_more)


_reading = _options(
    click.option(
        "--nodes",
        metavar="FILE",
        multiple=True,
        callback=_one_or_more,
        help="A node table: isolates and attributes.",
    ),
    click.option(
        "--pairs",
        metavar="FILE",
        multiple=True,
        callback=_one_or_more,
        help="Pair covariates: source, target and columns.",
    ),
    click.option("--directed/--undirected", default=None, help="Override the file's direction."),
    _flag("--bipartite/--no-bipartite", "Read two sets of nodes, or one."),
    click.option("--columns", metavar="SOURCE,TARGET[,WEIGHT]", help="An edge list's columns."),
    click.option("--layout", metavar="edges|matrix|adjacency", help="What a table's rows are."),
    click.option("--lines", metavar="FIRST:LAST", help="The lines of a table that hold its data."),
    click.option("--relation", metavar="NAME|NUMBER", help="One of the networks in a file."),
    click.option("--missing", metavar="A,B", help="Codes for unknown pairs, or `none`."),
    click.option("--node-column", metavar="COLUMN", help="The node table's column of names."),
    _flag("--weighted/--no-weighted", "Keep the weights, or ignore them."),
    click.option("--weight", metavar="NAME", help="The weights' column or edge attribute."),
    click.option("--min-weight", type=float, help="The least weight that is an edge."),
    _flag("--largest-component", "Keep the largest component."),
    _flag("--waves", "The networks are one network over time."),
    _flag("--collection", "The networks are separate."),
    click.option("--split-by", metavar="COLUMN", help="What tells a table's networks apart."),
    click.option("--bin", metavar="WIDTH", help="A period for raw times: 10, 6h, 1d, 1mo."),
    click.option("--untied", metavar="isolate|absent", help="A node without a tie in a wave."),
)
_running = _options(
    click.option("-m", "--model", multiple=True, metavar="[NAME=]SPEC", help="A model. Repeats."),
    click.option("-j", "--jobs", type=int, help="Cores to use.  [default: all]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
    click.option("--progress/--no-progress", default=True, help="Show progress bars."),
)
_writing = _options(
    click.option(
        "-o", "--output", multiple=True, metavar="FILE", help=".html, .pdf or .json. Repeats."
    ),
    click.option(
        "--export", metavar="FOLDER", help="Write figures, tables and methods for a paper."
    ),
    click.option("--export-all", is_flag=True, help="With --export: every figure and table."),
    click.option("--title", help="The report's title."),
    click.option("--author", multiple=True, help="An author. Repeats."),
    click.option("--paper", type=click.Choice(["A4", "Letter"], case_sensitive=False)),
)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="gofreport")
def main() -> None:
    """Check whether a model fits a network, and write a report."""


@main.command()
@_networks(required=False)
@_running
@_writing
@_reading
@click.option(
    "-n",
    "--replicates",
    default=DEFAULTS.replicates,
    show_default=True,
    help="Networks to simulate.",
)
@click.option("--seed", default=DEFAULTS.seed, show_default=True, help="Fixes every result.")
@click.option("--statistics", metavar="A,B", help="Names, `default` or `none`.")
@click.option("--alpha", default=DEFAULTS.alpha, show_default=True, help="The level of the test.")
@click.option("--reference", help="auto, conditional, refit, adjusted or fitted.")
@click.option(
    "--cv",
    metavar="SCHEME",
    default=DEFAULTS.cv,
    show_default=True,
    help="latin, random, net, loo or none.",
)
@click.option(
    "--folds", default=DEFAULTS.folds, show_default=True, help="Folds of cross-validation."
)
@click.option(
    "--repeats", default=DEFAULTS.repeats, show_default=True, help="Rounds of cross-validation."
)
@click.option("--compare", metavar="A,B", help="Further ways to compare models, or `all`.")
@click.option("--sampling-rate", type=float, help="Share of held-out non-edges in `predictions:`.")
@click.option("--spectral-fit/--no-spectral-fit", default=None, help="Compute the spectral fit.")
@click.option(
    "--calibration-test/--no-calibration-test",
    default=None,
    help="Cross-validate simulated networks too, for model_p_value.",
)
@_flag("--exact-spectrum", "Take exact eigenvalues above 500 nodes too.")
@_flag("--slow-refit", "Cross-validate a dyad-dependent ERGM.")
@_flag("--drawing", "Draw the network beside replicates.")
@_flag("--name-nodes", "Name the worst-fitted nodes and pairs.")
@_flag("--embed-data", "Put the network itself in the report.")
@_flag("--fail-if-rejected", "Exit with 3 if a model is rejected.")
def check(network: str | list[str] | None, model: Sequence[str], **options: Any) -> None:
    """Check models against NETWORK. With no --model, check er, beta and dcsbm.

    Those defaults get mutual=yes on a directed network, and memory: with --waves or else a law of
    weights with --weighted. Several files, a folder or one file of several networks need --waves
    or --collection.

    \b
    Your own fit:  probabilities:FILE  rates:FILE  predictions:FILE  replicates:FOLDER
                   python:FILE:NAME  ergm:FIT.rds (NETWORK may be left out)
    Node numbers:  unlabelled:SPEC (they mean nothing)  labelled:SPEC
    Built in:      er  beta  sbm[:by=ATTRIBUTE|:k=4|:k=1..6]  dcsbm[:...]
                   logit:match=A+B,factor=C,mix=D,absdiff=E,cov=F,pair=G,nodes=yes
                     (for senders or receivers alone: ofactor, ocov, ifactor, icov)
                   latent:d=2  graphon  gravity:pair=distance
    Options:       mutual=yes  weights=poisson|negbin|hurdle|lognormal
                     (not for latent or graphon), as in dcsbm:k=3,weights=hurdle
    For waves:     memory:SPEC
    Combined:      average[:stacking|:bayes|:exponential]  bagging:SPEC  posterior:SPEC
    """
    if any("ergm:" in argument for argument in model):
        from gofreport.models.rscript import start_r

        start_r()
    if options["jobs"] != 1 and any(path.lower().endswith(".pdf") for path in options["output"]):
        from gofreport.report.output.standby import standing_by

        click.get_current_context().with_resource(standing_by())
    with seldom_collected():
        from gofreport import pipeline, specs

    models = [specs.split_name(argument) for argument in model]
    texts = [each if isinstance(each, str) else next(iter(each.values())) for each in models]
    given = network, options["nodes"], options["pairs"]
    inputs = [path for each in given for path in (each if isinstance(each, list) else [each])]
    inputs += [path for text in texts for path in specs.paths_in(text)]
    writing = {
        key: options.pop(key)
        for key in ("output", "export", "export_all", "title", "author", "paper")
    }
    strict = options.pop("fail_if_rejected")
    _check_outputs(writing, inputs)
    try:
        report = pipeline.check(network, models or None, **_given(options))
    except KeyboardInterrupt as interrupt:
        if kept := getattr(interrupt, "report", None):
            names = ", ".join(each.name for each in kept.results.models)
            _tell(f"\nKeeping the models that were finished: {names}")
            _deliver(kept, writing)
        raise
    _deliver(report, writing)
    verdicts = [each.verdict for each in report.results.models]
    sys.exit(3 if strict and "rejected" in verdicts else 0)


@main.command()
@_networks(required=True)
@_reading
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@seldom_collected()
def inspect(network: str | list[str], as_json: bool, **reading: Any) -> None:
    """Show how NETWORK is read."""
    from gofreport.core.covariates import pair_covariates
    from gofreport.core.series import Series, present
    from gofreport.provenance import summarise
    from gofreport.readers import read_network
    from gofreport.results import to_dict

    read = read_network(network, **_given(reading))
    summary = to_dict(summarise(read))
    if as_json:
        _answer(json.dumps(summary, indent=2))
        return
    assumptions = summary.pop("assumptions")
    del summary["attribute_fingerprints"], summary["pair_fingerprints"]
    for key in ("files", *["series", "networks", "sizes"] * (not summary["series"])):
        del summary[key]
    first = read[0] if isinstance(read, Series) else read
    summary["pair_covariates"] = list(pair_covariates(first))
    for key, value in summary.items():
        _answer(f"{key.replace('_', ' ').capitalize():<17}{_in_words(value)}")
    for assumption in assumptions:
        _answer(f"{'Assumed':<17}{assumption}")
    if isinstance(read, Series):
        for label, given, each in zip(
            read.labels, read.given_labels or read.labels, read, strict=True
        ):
            counts = f"{present(each).sum():,} nodes, {each.edge_count:,} edges"
            _answer(f"{'Network':<17}{label}{f' ({given})' * (given != label)}: {counts}")


@main.command()
@click.argument("report")
@_writing
@seldom_collected()
def render(report: str, **writing: Any) -> None:
    """Write a saved REPORT in another format, without simulating."""
    from gofreport.report import load_report

    if not writing["output"] and not writing["export"]:
        raise InputError("Say what to write, as in -o report.pdf.")
    _check_outputs(writing, [report])
    _write(load_report(report), rescue=False, **writing)


@main.command()
@click.argument("report")
@_networks(required=False)
@_running
@_reading
def verify(
    report: str, network: str | list[str] | None, model: Sequence[str], **options: Any
) -> None:
    """Rerun REPORT and compare. The exit status is 1 if it is not confirmed."""
    with seldom_collected():
        from gofreport import specs, verification

    models = [specs.split_name(argument) for argument in model]
    found = verification.verify(report, network, models or None, **_given(options))
    _answer(found)
    sys.exit(0 if found else 1)


@main.command(name="r")
def r_function() -> None:
    """Print the R function gofreport(). In R: source(pipe("gofreport r"))."""
    code = Path(__file__).with_name("gofreport.R").read_text("utf-8")
    python = json.dumps(sys.executable, ensure_ascii=False)
    _answer(f'{code}options(gofreport.command = c({python}, "-P", "-m", "gofreport"))')


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value is not None}


def _in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(map(_in_words, value)) or "none"
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:.4g}"
    return value or "none"


def _check_outputs(writing: dict[str, Any], inputs: Iterable[Any]) -> None:
    from gofreport.report import check_output

    outputs, export = writing["output"], writing["export"]
    if writing["export_all"] and not export:
        raise InputError("--export-all needs a folder. Add --export FOLDER.")
    sources = [Path(each).expanduser() for each in inputs if each]
    for output in map(Path, outputs):
        for source in filter(Path.exists, sources):
            # A file in a folder of replicates is an input, or would be taken for one next time.
            if any(place.exists() and place.samefile(source) for place in (output, output.parent)):
                raise InputError(
                    f"The output {str(output)!r} would overwrite an input. Choose another."
                )
        check_output(output)
    if export:
        folder = Path(export).resolve()
        if any(folder in (source.resolve(), source.resolve().parent) for source in sources):
            raise InputError(f"Exporting to {export!r} could overwrite an input. Use a new folder.")
        nearest = next(place for place in (folder, *folder.parents) if place.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise InputError(f"Cannot write to {export!r}. Choose another folder.")


def _deliver(report: "Report", writing: dict[str, Any]) -> None:
    """Files come first, since printing can fail or block."""
    try:
        _write(report, rescue=True, **writing)
    finally:
        _answer(report)
    if not writing["output"] and not writing["export"]:
        _tell("For the full report, add -o report.html or -o report.pdf.")


def _write(
    report: "Report",
    output: Sequence[str],
    export: str | None,
    export_all: bool,
    title: str | None,
    author: Sequence[str],
    paper: Paper | None,
    rescue: bool,
) -> None:
    """With `rescue`, results that cannot be written as asked are kept in a temporary file."""
    report = report.titled(title, author or None, paper)
    # The formats least likely to fail go first.
    order = {".json": 0, ".pdf": 2}
    try:
        for path in sorted(output, key=lambda path: order.get(Path(path).suffix.lower(), 1)):
            report.save(path)
            _tell(f"Wrote {path}")
            rescue = False
        if export:
            _tell(f"Wrote {len(report.export(export, everything=export_all))} files to {export}")
    except BaseException:
        if rescue:
            with tempfile.NamedTemporaryFile(
                prefix="gofreport-", suffix=".json", delete=False
            ) as file:
                file.write(report.render(".json"))
            _tell(f"The results are safe in {file.name}: `gofreport render` opens it.")
        raise
