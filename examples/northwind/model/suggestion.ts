import { lastUserText, type Prompt } from "caseboard/testing";

interface Lesson {
  question: string;
  staffAnswers: string[];
  articles: { articleId: string; title: string; text: string }[];
}

/** Stands in for the helper. It takes a sentence that starts with "We" or "Our" for one that holds for everyone. */
export function suggestArticle(prompt: Prompt): string {
  const { question, staffAnswers, articles }: Lesson = JSON.parse(lastUserText(prompt));
  const isNew = (sentence: string): boolean => !articles.some(({ text }) => text.includes(sentence));
  const text = (staffAnswers.join(" ").match(/\b(We|Our) [^.!?]+[.!]/g) ?? []).filter(isNew).join(" ");
  if (!text) return JSON.stringify({ suggestion: null });
  const subjectOf = (title: string): string => title.toLowerCase().slice(0, 6);
  const article = articles.find(({ title }) => question.toLowerCase().includes(subjectOf(title)));
  return JSON.stringify({
    suggestion: { question, articleId: article?.articleId, title: article?.title ?? question, text },
  });
}
