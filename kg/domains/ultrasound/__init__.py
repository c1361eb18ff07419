"""Abdominal, renal and pelvic ultrasound reports as structured findings. Not a diagnostic device."""

from kg.domains.ultrasound.model import Finding, Remark, Report
from kg.domains.ultrasound.reader import read_report

__all__ = ["Finding", "Remark", "Report", "read_report"]
