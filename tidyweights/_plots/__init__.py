"""Plots of scores, on matplotlib. Each converts its input once (`table`), and returns a Figure."""

from tidyweights._plots.funnel import plot_funnel
from tidyweights._plots.information import plot_information
from tidyweights._plots.keyness import plot_keyness
from tidyweights._plots.rates import plot_rates
from tidyweights._plots.top import plot_top

__all__ = ["plot_funnel", "plot_information", "plot_keyness", "plot_rates", "plot_top"]
