// Marks trims from the player's position, and keeps playback to the part that stays.
const players = [...document.querySelectorAll(".side audio")];

for (const player of players) {
  const side = player.closest(".side");
  const [from, to] = side.querySelectorAll(".trim input");
  const end = () => (to.value === "" ? Infinity : to.valueAsNumber);

  for (const button of side.querySelectorAll("[data-mark]")) {
    button.addEventListener("click", () => {
      document.getElementById(button.dataset.mark).value = player.currentTime.toFixed(1);
    });
  }
  player.addEventListener("play", () => {
    for (const other of players) if (other !== player) other.pause();
    const start = from.valueAsNumber || 0;
    if (player.currentTime < start || player.currentTime >= end()) player.currentTime = start;
  });
  player.addEventListener("timeupdate", () => {
    if (player.currentTime >= end()) player.pause();
  });
}
