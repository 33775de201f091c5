"""The equations of the paper's §4, one word and one node at a time, on the fast model's parameters.

It has the three subgraphs, plain tanh and plain autograd. The additions are those in docs/model.md: scaled dot
products, normalisation with residuals, and a last projection of the nodes.
"""

import torch
from torch.nn.functional import layer_norm

from rahgnn.vocabulary import END, UNKNOWN


def lstm_cell(gates, c):
    i, f, g, o = gates.chunk(4)
    c = torch.sigmoid(f) * c + torch.sigmoid(i) * torch.tanh(g)
    return torch.sigmoid(o) * torch.tanh(c), c


def bi_rnn(lstm, xs):
    """Every word's state, and the final state."""
    runs = []
    for way, inputs in enumerate((xs, xs[::-1])):
        h = c = torch.zeros(lstm.state_weight.shape[1])
        runs.append([])
        for x in inputs:
            h, c = lstm_cell(x @ lstm.input_weight[way] + h @ lstm.state_weight[way] + lstm.bias[way, 0], c)
            runs[-1].append(h)
    forward, backward = runs
    return [torch.cat(pair) for pair in zip(forward, backward[::-1], strict=True)], torch.cat(
        [forward[-1], backward[-1]]
    )


def weighted(scores, items):
    return sum(weight * item for weight, item in zip(torch.stack(scores).softmax(0), items, strict=True))


def negative_log_likelihood(model, graph):
    encoder, reasoning, decoder = model.encoder, model.reasoning, model.decoder
    ids = {word: number for number, word in enumerate(model.vocabulary.words)}
    scale = model.architecture.hidden**-0.5

    def read(part, text):
        xs = [
            encoder.word.weight[ids.get(graph["lexicon"][at], UNKNOWN)]
            + encoder.tag.weight[graph["tags"][at]]
            + encoder.position.weight[t]
            for t, at in enumerate(text)
        ]
        return bi_rnn(encoder.readers[str(part)], xs)

    # §4.1
    hq, q = read(0, graph["question_words"])
    n, match, memory = [], encoder.reviews, encoder.attributes
    for review in graph["review_words"]:
        hr, _ = read(1, review)
        s = [max(match.v @ torch.tanh(match.from_question(hn) + match.from_review(hj)) for hn in hq) for hj in hr]
        n.append(weighted(s, hr))
    reviews = len(n)
    for key, value in zip(graph["key_words"], graph["value_words"], strict=True):
        (hk, _), (_, hv) = read(2, key), read(3, value)
        v = [memory.combine(memory.from_key(hj) * memory.from_value(hv)) for hj in hk]
        n.append(weighted([memory.key_match(q) @ hj * scale for hj in hk], v))

    # §4.2. Subgraph m has the edges with m attribute ends.
    g, nodes = n, range(len(n))
    for layer in reasoning.layers:
        g = [layer.norm((layer.review if i < reviews else layer.attribute)(n[i]) + g[i]) for i in nodes]
        n = []
        for i in nodes:
            by_subgraph = []
            for m in (0, 1) if i < reviews else (1, 2):
                near = [j for j in nodes if graph["edges"][i * len(nodes) + j] and (i >= reviews) + (j >= reviews) == m]
                scores = [g[j] @ layer.relation(g[i]) * scale for j in near]
                u = weighted(scores, [g[j] for j in near]) if near else torch.zeros_like(g[i])
                by_subgraph.append(torch.cat([g[i] * u, g[i], u]))
            n.append(weighted([q @ torch.tanh(layer.semantic(nm)) * scale for nm in by_subgraph], by_subgraph))
    n = [reasoning.norm(reasoning.narrow(n[i]) + g[i]) for i in nodes]

    # §4.3
    def attend(attention, items, d):
        return weighted([attention.z @ torch.tanh(attention.key(item) + attention.query(d)) for item in items], items)

    d = decoder.start(torch.cat([q, layer_norm(sum(n), q.shape)]))
    cell, c, previous, loss = torch.zeros_like(d), torch.zeros(2 * len(d)), END, 0
    for y in [*(ids.get(word, UNKNOWN) for word in graph["answer_words"]), END]:
        d, cell = lstm_cell(decoder.gates(torch.cat([c, encoder.word.weight[previous], d])), cell)
        gamma = torch.sigmoid(decoder.balance(d))
        c = torch.cat([gamma * attend(decoder.on_graph, n, d), (1 - gamma) * attend(decoder.on_question, hq, d)])
        loss, previous = loss - decoder.words(decoder.output(torch.cat([d, c]))).softmax(0)[y].log(), y
    return loss
