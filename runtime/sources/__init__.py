"""What gets pasted: views of models, cut-outs and distractors, gathered in one bank."""
