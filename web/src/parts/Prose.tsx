import React from "react";

/** A message in which commands stand between backticks. Whatever it holds stays text. */
export function Prose({ text }: { text: string }) {
  const pieces = [...text.matchAll(/`([^`]+)`|`|[^`]+/g)];
  return (
    <>
      {pieces.map(({ 0: piece, 1: command, index }) =>
        command ? <code key={index}>{command}</code> : piece,
      )}
    </>
  );
}
