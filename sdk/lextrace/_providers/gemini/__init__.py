"""Gemini: `generateContent` and Interactions."""
