// One player serves every recording on the page, so that only one sounds and none loads unasked.
const bar = document.querySelector(".now-playing");
const player = bar.querySelector("audio");

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-play]");
  if (!link) return;
  event.preventDefault();
  bar.hidden = false;
  bar.querySelector("span").textContent = link.dataset.play;
  player.src = link.href;
  player.play().catch(() => {}); // rejected when another recording is chosen before this one starts
});
