console.log("lottery");
