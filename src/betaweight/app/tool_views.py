"""What the form and the output of a tool show."""

from typing import Any

from betaweight.app import controls, planning
from betaweight.app.documents import DocumentJob
from betaweight.app.exports import CASE_FORMATS, DOCUMENT_FORMATS
from betaweight.app.state import File
from betaweight.app.tools import READ_BY, TITLES, ToolForm


def tool_regions(tool: str, form: ToolForm | None, job: DocumentJob, file: File | None) -> dict[str, dict[str, Any]]:
    """The context of each region. While the job runs, they show what the one before it made."""
    running = job.running
    shown = job.before if running and job.before else job
    made = shown.made
    error = job.error or (made.warning if made else None)
    downloads = [("predictions", controls.title("save_predictions"), CASE_FORMATS)]
    downloads = downloads if made and made.save_predictions else []
    downloads += [("document", "Download this page" if downloads else "Download", DOCUMENT_FORMATS)] if made else []
    return {
        "tool_form": {
            "tool": tool,
            "form": form,
            "wrong": error and error.option,
            "columns": made.columns if made else (),
            "read": sorted(path.name for path in made.read if form and path != form.main) if made else (),
            "in_app": file and file.name,
            "downloads": downloads,
            "contents": shown.contents if made else (),
            "planning": planning,
            "READ_BY": READ_BY,
            "TOOLS": TITLES,
        },
        "tool_output": {
            "tool": tool,
            "content": shown.html,
            "problem": error and job.voice.html(error.message),
            "running": running,
            "stopped": job.cancelled,
        },
    }
