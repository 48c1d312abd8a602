c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "gaussian-bayes-lab"
c.ClearSolutions.code_stub = {"python": "# YOUR CODE HERE\npass"}  # so that it runs unsolved
c.Execute.timeout = 60  # seconds for a cell, after which it is interrupted
c.ZipCollectApp.collector_plugin = "lab.course.nbgrader.MoodleOrCanvas"
c.ZipCollectApp.extractor_plugin = "lab.course.nbgrader.EachFile"
c.ZipCollectApp.force = True  # so that a second download is collected like the first
c.GenerateFeedback.exporter_class = "lab.course.feedback.Page"
c.GenerateFeedback.force = True  # so that it follows a mark that has changed
c.ExportApp.plugin_class = "lab.course.nbgrader.WithExercises"
c.LateSubmissionPlugin.penalty_method = "none"  # or "zero", for work that is past the due date
