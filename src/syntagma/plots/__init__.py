"""Pictures of reports and arrays, drawn by Matplotlib. They know no model."""
