"""The runner, the frame loop, the pages, the frontends and the checks that all tasks share."""
