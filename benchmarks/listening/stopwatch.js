// Runs in the page ahead of its own scripts, so that no timing includes the way to the browser and back.

window.until = (isDone) =>
  new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error(`A minute passed before ${isDone}`)), 60_000);
    const check = () => (isDone() ? resolve(performance.now() / 1000) : setTimeout(check, 4));
    check();
  });

// The position moves only once sound is coming out.
window.soundOf = (audio) => until(() => !audio.paused && audio.currentTime > 0);

window.drawn = () => until(() => !document.querySelector(".side-plot:not([aria-busy=false])"));

window.timeOf = async (act, result) => {
  const started = performance.now() / 1000;
  await act();
  return (await result()) - started;
};

// A listener who presses Play the moment that it works.
window.firstSound = customElements.whenDefined("pair-player").then(() => {
  document.querySelector(".side-play").click();
  return soundOf(document.querySelector("audio"));
});

window.answerAndHearNext = async () => {
  const audio = document.querySelector("audio");
  const before = audio.src;
  for (const key of ["s", "3"]) document.querySelector(`[data-key="${key}"]`).click();
  const send = () => document.querySelector("#answer").requestSubmit();
  return timeOf(send, () => until(() => audio.src !== before).then(() => soundOf(audio)));
};

window.pressAndSeeSpectrogram = (action) =>
  timeOf(() => document.querySelector(`.side-b [data-action=${action}]`).click(), drawn);

window.hearEverything = async () => {
  for (const audio of document.querySelectorAll("audio")) {
    Object.assign(audio, { currentTime: 0, playbackRate: 16 }).play();
    await until(() => audio.ended);
  }
};
