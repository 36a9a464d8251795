"""paretobot: a per-action Pareto verdict for agents that triage pull requests."""

from bot.scoring.binary import Case, compare_backtest_scores, score_backtest
from bot.scoring.matching import score_benchmark_proposals
from bot.scoring.multiclass import compare_benchmark_scores

__version__ = "0.4.0"
__all__ = ["Case", "compare_backtest_scores", "compare_benchmark_scores", "score_backtest", "score_benchmark_proposals"]
