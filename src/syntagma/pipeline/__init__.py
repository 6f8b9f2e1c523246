"""The main job: raw text in, tagged and parsed sentences out."""
