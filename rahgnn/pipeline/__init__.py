"""The verbs: wires corpus, evidence, model and store together on Ray."""
