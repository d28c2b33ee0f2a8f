"""Figures with sliders, which work in a notebook and on the static website.

Under a kernel each move of a slider calls the author's function. For the website the function is
called once for every state of the controls, and a few lines of JavaScript swap the drawings.
"""

from objbayes.explorers._controls import Choice, LogSlider, Slider
from objbayes.explorers._explorer import Explorer, explore
from objbayes.explorers._panel import Panel

__all__ = ["Choice", "Explorer", "LogSlider", "Panel", "Slider", "explore"]
