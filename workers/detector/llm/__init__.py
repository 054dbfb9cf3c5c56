"""The second judge: a language model behind any endpoint that speaks OpenAI's chat API.

It works behind the local detector and apart from it. No receipt and no `sync` waits for it, and while it fails, the
book is as it would be without one.
"""
